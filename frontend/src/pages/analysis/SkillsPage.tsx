import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { Ranking } from "@/charts/Ranking";
import { formatCount } from "@/lib/format";
import { href, type Params } from "@/lib/url";
import { FILTERS } from "@/list/controls";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { sortingOf } from "@/list/sorting";
import { type List, useList, useListQuery, useViewQuery } from "@/list/useList";
import { Card } from "@/ui/Card";
import { type Column, RowLink } from "@/ui/DataTable";
import { Link } from "@/ui/Link";
import { Segments } from "@/ui/Segments";
import { Count } from "@/values/amounts";
import { type Counted, CountLink } from "@/values/counts";
import { costOf, TotalValue, tokensOf, UsageFields } from "@/values/usage";
import { RANKED } from "./ArtifactRanking";
import { CallRanking } from "./CallRanking";
import { WrittenFiles } from "./WrittenFiles";

const SkillsQuery = graphql(
  `
  query Skills($filter: SkillFilter, $after: String, $sort: SkillSort! = USES, $ascending: Boolean! = false) {
    skills(filter: $filter, after: $after, sort: $sort, ascending: $ascending) {
      nodes { name conversations filesWritten counts { ...UsageFields skillUses calls executed artifacts cards failed } }
      pageInfo { hasNextPage endCursor }
    }
  }
`,
  [UsageFields],
);

const LeadersQuery = graphql(`
  query LeadingSkills($filter: SkillFilter, $first: Int!) {
    byFiles: skills(filter: $filter, sort: FILES_WRITTEN, first: $first) { nodes { name filesWritten } }
    byCalls: skills(filter: $filter, sort: CALLS, first: $first) { nodes { name counts { calls } } }
  }
`);

type Skill = ResultOf<typeof SkillsQuery>["skills"]["nodes"][number];

const filesOf = (skill: string, scope: Params) => href("/analysis/skills", { ...scope, skill, view: "files" });

function columnsWithin(scope: Params): Column<Skill>[] {
  const figure = { numeric: true, width: 5.5 };
  const count = (
    header: string,
    name: Exclude<keyof Skill["counts"], "costMicrodollars">,
    counted: Counted,
    hideBelow?: "sm" | "md",
  ): Column<Skill> => ({
    ...figure,
    header,
    hideBelow,
    sort: counted,
    cell: (skill) => (
      <CountLink value={skill.counts[name]} counted={counted} within={{ ...scope, skill: skill.name }} />
    ),
  });
  return [
    {
      header: "Skill",
      cell: ({ name }) => <RowLink to={href("/conversations", { ...scope, skill: name })}>{name}</RowLink>,
    },
    { ...figure, header: "Uses", sort: "USES", width: 4.25, cell: ({ counts }) => <Count value={counts.skillUses} /> },
    {
      ...figure,
      header: "Conversations",
      sort: "CONVERSATIONS",
      width: 7.5,
      hideBelow: "lg",
      cell: (skill) => <Count value={skill.conversations} />,
    },
    count("Tool calls", "calls", "CALLS", "sm"),
    count("Executed", "executed", "EXECUTED", "sm"),
    {
      ...figure,
      header: "Files written",
      sort: "FILES_WRITTEN",
      width: 7.25,
      cell: ({ name, filesWritten }) =>
        filesWritten ? (
          <Link to={filesOf(name, scope)} className="link inline-block min-w-6">
            {formatCount(filesWritten)}
          </Link>
        ) : (
          <Count value={0} />
        ),
    },
    count("Artifacts", "artifacts", "ARTIFACTS", "sm"),
    count("Cards", "cards", "CARDS", "md"),
    count("Failed", "failed", "FAILED", "md"),
    {
      ...figure,
      header: "Tokens",
      sort: "TOKENS",
      hideBelow: "lg",
      cell: ({ counts }) => <TotalValue {...tokensOf(counts)} />,
    },
    {
      ...figure,
      header: "Cost",
      sort: "COST",
      hideBelow: "md",
      cell: ({ counts }) => <TotalValue {...costOf(counts)} />,
    },
  ];
}

export function Component() {
  const list = useList<Schema<"SkillFilter">>([FILTERS.skill, FILTERS.user]);
  const view = list.params.get("view") === "files" ? "files" : "skills";
  return (
    <ListPage
      title="Skills analysis"
      summary="A call counts for the skill that its session last invoked."
      list={list}
      exportAs={view === "files" ? "written-files" : "skills"}
      view={
        <Segments
          label="View"
          options={{ skills: "Skills", files: "Files" }}
          value={view}
          onChange={(next) => list.change({ view: next === "files" && next })}
        />
      }
    >
      {view === "files" ? <WrittenFiles list={list} /> : <Skills list={list} />}
    </ListPage>
  );
}

function Skills({ list }: { list: List<Schema<"SkillFilter">> }) {
  const scope = { ...list.values, ...list.range };
  const columns = columnsWithin(scope);
  const sorting = sortingOf(list, "USES");
  const query = useListQuery(list, SkillsQuery, (data) => data.skills, {
    sort: sorting.key,
    ascending: sorting.ascending,
  });
  const leaders = useViewQuery(list, LeadersQuery, () => ({ filter: list.filter(), first: RANKED })).data;
  return (
    <>
      {leaders && leaders.byFiles.nodes.length > 0 && (
        <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
          <Card title="Most files written" detail="distinct files">
            <Ranking
              series={[{ label: "Files", tone: "accent" }]}
              ranks={leaders.byFiles.nodes.map(({ name, filesWritten }) => ({
                label: name,
                to: filesOf(name, scope),
                values: [filesWritten],
                figure: formatCount(filesWritten),
              }))}
            />
          </Card>
          <CallRanking
            makers={leaders.byCalls.nodes.map(({ name, counts }) => ({
              label: name,
              within: { ...scope, skill: name },
              counts,
            }))}
          />
        </div>
      )}
      <ListCard
        label="Skills"
        query={query}
        columns={columns}
        sorting={sorting}
        empty={<NoRows list={list} noun="skills" />}
      />
    </>
  );
}
