import { Link } from "./Link";

type Props = { label: string; tabs: { label: string; to: string; isOpen: boolean }[] };

/** Links between views of the same thing. */
export function Tabs({ label, tabs }: Props) {
  return (
    <nav aria-label={label} className="-mt-1 flex flex-wrap gap-x-5 border-b">
      {tabs.map((tab) => (
        <Link
          key={tab.label}
          to={tab.to}
          aria-current={tab.isOpen ? "page" : undefined}
          className="-mb-px border-b-2 border-transparent py-2 font-medium text-muted hover:text-ink aria-[current]:border-mark-accent aria-[current]:text-ink"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
