from tests.api.conftest import here, services  # noqa: F401
from tests.upkeep.conftest import services_with  # noqa: F401
