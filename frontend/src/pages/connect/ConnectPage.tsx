import { CARD } from "@/ui/Card";
import { Page } from "@/ui/Page";
import { ConnectGuide } from "./ConnectGuide";

export function Component() {
  return (
    <Page title="Connect a client">
      <div className={CARD}>
        <ConnectGuide title="Record your agents" />
      </div>
    </Page>
  );
}
