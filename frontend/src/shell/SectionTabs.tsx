import { useSearchParams } from "react-router";
import { href } from "@/lib/url";
import { Tabs } from "@/ui/Tabs";
import { useSections } from "./sections";

/** What every list among the tabs of the ledger understands. */
const KEPT = ["range", "since", "until", "user"];

/** The other pages of the open section. */
export function SectionTabs() {
  const [params] = useSearchParams();
  const { open, isOpen } = useSections();
  if (!open || open.pages.length < 2) return null;
  const kept = open.group === 1 ? Object.fromEntries(KEPT.map((name) => [name, params.get(name)])) : {};
  const tabs = open.pages.map((page) => ({ label: page.label, to: href(page.to, kept), isOpen: isOpen(page) }));
  return <Tabs label="Section" tabs={tabs} />;
}
