import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { KeyboardEvent, MouseEvent, ReactNode } from "react";
import { Absent } from "./Card";
import { Link, type LinkProps } from "./Link";

export type Column<Row> = {
  header: string;
  cell: (row: Row) => ReactNode;
  /** In rem. Columns without a width share what is left. */
  width?: number;
  numeric?: boolean;
  /** The size of table below which the column gives way. On a phone none does: `styles.css` stacks the row. */
  hideBelow?: keyof typeof HIDDEN_BELOW;
  /** The key that the list can be sorted by. */
  sort?: string;
};

export type Sorting = { key: string; ascending: boolean; toggle: (key: string) => void };

const HIDDEN_BELOW = { sm: "sm:@max-xl:hidden", md: "sm:@max-4xl:hidden", lg: "sm:@max-6xl:hidden" };

const layout = <Row,>(column: Column<Row>) =>
  clsx(
    "px-2.5 first:pl-4 last:pr-4",
    column.numeric && "text-right tabular-nums",
    column.hideBelow && HIDDEN_BELOW[column.hideBelow],
  );

/** A row's main link. A click anywhere else on the row follows it, and the arrow keys move between them. */
export function RowLink({ className, ...props }: LinkProps) {
  return (
    <Link
      data-row-link
      className={clsx("rounded-xs font-medium outline-none hover:text-accent", className)}
      {...props}
    />
  );
}

const rowLink = (row: Element | null | undefined) => row?.querySelector<HTMLElement>("[data-row-link]");

function followRow(event: MouseEvent) {
  const target = event.target as Element;
  if (!target.closest("a, button") && !getSelection()?.toString()) rowLink(target.closest("tr"))?.click();
}

function moveBetweenRows(event: KeyboardEvent) {
  const row = (event.target as Element).closest("tr");
  const [next, previous] = [row?.nextElementSibling, row?.previousElementSibling];
  const link = rowLink({ ArrowDown: next, ArrowUp: previous }[event.key]);
  if (!link) return;
  event.preventDefault();
  link.focus();
}

type Props<Row> = { label: string; columns: Column<Row>[]; rows: Row[]; sorting?: Sorting; dense?: boolean };

export function DataTable<Row extends object>({ label, columns, rows, sorting, dense }: Props<Row>) {
  return (
    <div className="@container">
      <table aria-label={label} className="stacking w-full table-fixed">
        <thead>
          <tr className="h-9 border-b text-left text-xs text-muted">
            {columns.map((column) => (
              <Heading key={column.header} column={column} sorting={sorting} />
            ))}
          </tr>
        </thead>
        <tbody className="divide-y" onClick={followRow} onKeyDown={moveBetweenRows}>
          {rows.map((row, index) => (
            <tr
              key={String("id" in row ? row.id : index)}
              className={clsx(
                dense ? "h-8" : "h-10",
                "-outline-offset-2 outline-mark-accent has-data-row-link:cursor-pointer has-data-row-link:hover:bg-canvas has-[[data-row-link]:focus-visible]:outline-2 has-aria-[current]:bg-accent-soft",
              )}
            >
              {columns.map((column) => (
                <td
                  key={column.header}
                  data-label={column.header}
                  data-wide={column.width ? undefined : ""}
                  className={clsx("truncate py-1.5", layout(column))}
                >
                  {column.cell(row) ?? <Absent />}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Heading<Row>({ column, sorting }: { column: Column<Row>; sorting?: Sorting }) {
  const { header, sort, width } = column;
  const sorted = sort !== undefined && sort === sorting?.key;
  const [order, Arrow] = sorting?.ascending ? (["ascending", ArrowUp] as const) : (["descending", ArrowDown] as const);
  return (
    <th
      scope="col"
      data-sorts={sort && sorting ? "" : undefined}
      aria-sort={sorted ? order : undefined}
      className={clsx("font-medium whitespace-nowrap", layout(column))}
      style={{ width: width && `${width}rem` }}
    >
      {sort && sorting ? (
        <button
          type="button"
          onClick={() => sorting.toggle(sort)}
          className={clsx("inline-flex h-6 items-center gap-1 hover:text-ink", sorted && "text-ink")}
        >
          {header}
          {sorted && <Arrow className="size-3" />}
        </button>
      ) : (
        header
      )}
    </th>
  );
}
