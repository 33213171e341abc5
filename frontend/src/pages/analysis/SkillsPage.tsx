import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { Ranking } from "@/charts/Ranking";
import { formatCount } from "@/lib/format";
import { href, type Params, withParams } from "@/lib/url";
import { FILTERS } from "@/list/controls";
import { ListCard } from "@/list/ListCard";
import { ListPage } from "@/list/ListPage";
import { NoRows } from "@/list/NoRows";
import { sortingOf } from "@/list/sorting";
import { useList, useListQuery, useViewQuery } from "@/list/useList";
import { Card } from "@/ui/Card";
import { type Column, RowLink } from "@/ui/DataTable";
import { Count, Microdollars, Tokens } from "@/values/amounts";
import { type Counted, CountLink, rowsBehind } from "@/values/counts";
import { ArtifactRanking, RANKED } from "./ArtifactRanking";

const SkillsQuery = graphql(`
  query Skills($filter: SkillFilter, $after: String, $sort: SkillSort! = USES, $ascending: Boolean! = false) {
    skills(filter: $filter, after: $after, sort: $sort, ascending: $ascending) {
      nodes { name conversations counts { skillUses toolCalls executed artifacts files cards failed requests tokens costMicrodollars } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const LeadersQuery = graphql(`
  query LeadingSkills($filter: SkillFilter, $first: Int!) {
    byFiles: skills(filter: $filter, sort: FILES, first: $first) { nodes { name counts { files } } }
    byArtifacts: skills(filter: $filter, sort: ARTIFACTS, first: $first) { nodes { name counts { files cards } } }
  }
`);

type Skill = ResultOf<typeof SkillsQuery>["skills"]["nodes"][number];

function columnsWithin(scope: Params): Column<Skill>[] {
  const figure = { numeric: true, width: 5.5 };
  const count = (
    header: string,
    name: keyof Skill["counts"],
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
    count("Tool calls", "toolCalls", "TOOL_CALLS", "sm"),
    count("Executed", "executed", "EXECUTED", "sm"),
    count("Artifacts", "artifacts", "ARTIFACTS"),
    count("Files", "files", "FILES", "sm"),
    count("Cards", "cards", "CARDS", "md"),
    count("Failed", "failed", "FAILED", "md"),
    {
      ...figure,
      header: "Tokens",
      sort: "TOKENS",
      hideBelow: "lg",
      cell: ({ counts }) => <Tokens value={counts.requests ? counts.tokens : null} />,
    },
    {
      ...figure,
      header: "Cost",
      sort: "COST",
      hideBelow: "md",
      cell: ({ counts }) => <Microdollars value={counts.requests ? counts.costMicrodollars : null} />,
    },
  ];
}

export function Component() {
  const list = useList<Schema<"SkillFilter">>([FILTERS.skill, FILTERS.user]);
  const scope = Object.fromEntries(withParams({ after: null, sort: null, ascending: null }, list.params));
  const columns = columnsWithin(scope);
  const sorting = sortingOf(list, columns, "USES");
  const query = useListQuery(list, SkillsQuery, (data) => data.skills, {
    sort: sorting.key,
    ascending: sorting.ascending,
  });
  const leaders = useViewQuery(list, LeadersQuery, () => ({ filter: list.filter(), first: RANKED })).data;
  return (
    <ListPage
      title="Skills analysis"
      summary="A call counts for the skill that its session last invoked."
      list={list}
      exportAs="skills"
    >
      {leaders && leaders.byFiles.nodes.length > 0 && (
        <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
          <Card title="Most files">
            <Ranking
              series={[{ label: "Files", tone: "accent" }]}
              ranks={leaders.byFiles.nodes.map(({ name, counts }) => ({
                label: name,
                to: rowsBehind("FILES", { ...scope, skill: name }),
                values: [counts.files],
                figure: formatCount(counts.files),
              }))}
            />
          </Card>
          <ArtifactRanking
            makers={leaders.byArtifacts.nodes.map(({ name, counts }) => ({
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
    </ListPage>
  );
}
