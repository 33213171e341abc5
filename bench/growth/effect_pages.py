"""The lists and figures of what calls did, as (name, query, variables)."""

from bench.growth.sessions import PROJECTS

_CALL = "id createdAt user project"
_FILE = f"nodes {{ project path isFolder files changes lastChangedAt lastCall {{ {_CALL} }} }}"
_COUNTS = "counts { calls risky withSecrets fileChanges commands hostCalls costMicrodollars }"
_FIGURES = {
    "counts": f"{_COUNTS} buckets {{ {_COUNTS} }}",
    "by project and user": f"projects {{ name {_COUNTS} }} users {{ name {_COUNTS} }}",
    "risks and tools": "risks { name calls } topTools { name calls }",
    "distinct files and hosts": "filesChanged { count } hosts { count } newHosts { count } packages { count }",
    "sent after a secret": "sentAfterSecret { count }",
}
_SUMMARY = """query($id: ID!) { conversation(id: $id) { project cwd branch machine summary {
    files { path changes } hosts packages risks { name calls } riskyCalls { id } sentAfterSecret { id } } } }"""


def effect_pages(places):
    yield "Effects: projects", "query { projects { name calls lastActivityAt } }", {}
    yield "Effects: a conversation's summary", _SUMMARY, {"id": str(places.call["conversation_id"])}
    for folder in ("", "src"):
        tree = f'query {{ files(project: "{PROJECTS[0]}", folder: "{folder}") {{ {_FILE} }} }}'
        yield f"Effects: the folder /{folder}", tree, {}
    for scope, project in (("", None), (", a project", PROJECTS[0])):
        variables = {"project": project, "since": places.last(30)["since"]}
        head, within = "query($project: String, $since: DateTime)", "project: $project, since: $since"
        yield f"Effects: changed files{scope}", f"{head} {{ changedFiles({within}) {{ {_FILE} }} }}", variables
        for kind, sort in (("HOST", "LAST_SEEN"), ("HOST", "FIRST_SEEN"), ("PACKAGE", "CALLS"), ("PROGRAM", "CALLS")):
            rows = f"nodes {{ name calls firstSeenAt lastSeenAt firstCall {{ {_CALL} }} }}"
            query = f"{head} {{ targets(kind: {kind}, sort: {sort}, {within}) {{ {rows} }} }}"
            yield f"Effects: {kind.lower()}s by {sort.lower().replace('_', ' ')}{scope}", query, variables
        for name, fields in _FIGURES.items():
            yield f"Effects: overview, {name}{scope}", f"{head} {{ overview({within}) {{ {fields} }} }}", variables
