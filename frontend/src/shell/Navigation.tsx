import { Link } from "@/ui/Link";
import { OpenItems } from "./OpenItems";
import { useSections } from "./sections";

const ENTRY =
  "flex h-8 items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-raised hover:text-ink " +
  "aria-[current]:bg-accent-soft aria-[current]:text-accent";

export function Navigation() {
  const { sections, open } = useSections();
  return (
    <nav aria-label="Main" className="flex flex-1 flex-col gap-4">
      {[...Map.groupBy(sections, ({ group }) => group)].map(([group, entries]) => (
        <div key={group} className="space-y-px last:mt-auto">
          {entries.map(({ label, icon: Icon, pages }) => (
            <Link
              key={label}
              to={pages[0]?.to ?? ""}
              aria-current={label === open?.label || undefined}
              className={ENTRY}
            >
              <Icon className="size-4" />
              <span className="flex-1">{label}</span>
              {label === "Inbox" && <OpenItems />}
            </Link>
          ))}
        </div>
      ))}
    </nav>
  );
}
