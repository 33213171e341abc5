import { SearchX } from "lucide-react";
import { useState } from "react";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Button } from "@/ui/Button";
import { CARD, Card } from "@/ui/Card";
import { Link } from "@/ui/Link";
import { Empty, Loaded } from "@/ui/states";
import { Time } from "@/values/Time";
import { Evidence } from "./Evidence";
import { HarmBadge, ItemFields, StatusBadge, timesSeen } from "./item";

const ItemQuery = graphql(
  `query ReviewItem($id: ID!) {
    reviewItem(id: $id) {
      ...ItemFields advice fingerprint firstSeenAt decisions { id actor status note createdAt }
    }
  }`,
  [ItemFields],
);

export const useItem = (id: string | null) => useGraph(ItemQuery, { id: id ?? "" }, { enabled: id !== null });

export function ItemDetail({ id }: { id: string }) {
  const [pages, setPages] = useState<(string | null)[]>([null]);
  return (
    <Loaded query={useItem(id)}>
      {({ reviewItem: item }) =>
        item ? (
          <Card
            title={item.title}
            actions={
              <>
                <StatusBadge {...item} />
                <HarmBadge {...item} />
              </>
            }
          >
            <div className="space-y-1 px-4 py-3">
              <p>
                {item.advice.split("`").map((part, index) =>
                  index % 2 ? (
                    <code key={index} className="code">
                      {part}
                    </code>
                  ) : (
                    part
                  ),
                )}
              </p>
              <p className="text-muted">
                Seen {timesSeen(item)}, first on <Time at={item.firstSeenAt} />.{" "}
                {item.fingerprint && (
                  <Link to={`/findings/${item.fingerprint}`} className="link underline">
                    How far it spread
                  </Link>
                )}
              </p>
            </div>
            {item.decisions.length > 0 && (
              <ul aria-label="Decisions" className="space-y-1 border-t bg-canvas px-4 py-2.5">
                {item.decisions.map(({ id, actor, status, note, createdAt }) => (
                  <li key={id} className="wrap-anywhere">
                    <StatusBadge status={status} /> by {actor} on <Time at={createdAt} />
                    {note && <>: {note}</>}
                  </li>
                ))}
              </ul>
            )}
            {pages.map((after) => (
              <Evidence key={after} item={item} after={after}>
                {(next) =>
                  !pages.includes(next) && (
                    <Button variant="quiet" className="m-2" onClick={() => setPages([...pages, next])}>
                      Show earlier evidence
                    </Button>
                  )
                }
              </Evidence>
            ))}
          </Card>
        ) : (
          <div className={CARD}>
            <Empty icon={SearchX} title="Item not found">
              It belongs to another workspace, its evidence was erased, or a later report showed that all was well.
            </Empty>
          </div>
        )
      }
    </Loaded>
  );
}
