import { useSearchParams } from "react-router";
import { Button } from "@/ui/Button";
import { Field } from "@/ui/Dialog";
import { RISKS, riskLabel } from "@/values/risks";
import { draftIn, MODES } from "./draft";

const EFFECTS = {
  read: "Reads a file",
  write: "Writes a file",
  delete: "Deletes a file",
  program: "Runs a program",
  host: "Contacts a host",
  package: "Installs a package",
};
// A rule sees one call, and this risk takes two.
const RISK_CHOICES = Object.keys(RISKS).filter((risk) => risk !== "secret-then-send");

const TEXTS = [
  { name: "target", label: "Target", placeholder: "*.example.com, .env*" },
  { name: "tool", label: "Tool", placeholder: "Bash, orders.drop_*" },
  { name: "project", label: "Project", placeholder: "github.com/shop/*" },
  { name: "user", label: "User", placeholder: "Anyone" },
  { name: "name", label: "Name", placeholder: "no-force-push" },
];

type ChoiceProps = { name: string; value: string; options: Record<string, string> };

/** A value from the address that is no option, such as a list, is offered too. */
function Choice({ name, value, options }: ChoiceProps) {
  return (
    <select name={name} defaultValue={value} className="control w-full">
      {Object.entries(Object.hasOwn(options, value) ? options : { ...options, [value]: value }).map(([key, label]) => (
        <option key={key} value={key}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function DraftForm() {
  const [params, setParams] = useSearchParams();
  const given = (name: string) => params.get(name) ?? "";
  const modes = Object.entries(MODES).map(([mode, { label }]) => [mode.toLowerCase(), label]);
  const risks = Object.fromEntries(RISK_CHOICES.map((risk) => [risk, riskLabel(risk)]));
  return (
    <form
      key={params.toString()}
      className="grid grid-cols-1 items-end gap-3 p-4 sm:grid-cols-2 lg:grid-cols-4"
      onSubmit={(event) => {
        event.preventDefault();
        const fields = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
        setParams(new URLSearchParams(fields.filter(([, value]) => value)), { preventScrollReset: true });
      }}
    >
      <Field label="Mode">
        <Choice name="mode" value={draftIn(params).mode.toLowerCase()} options={Object.fromEntries(modes)} />
      </Field>
      <Field label="Risk">
        <Choice name="risk" value={given("risk")} options={{ "": "Any or none", ...risks }} />
      </Field>
      <Field label="Effect">
        <Choice name="effect" value={given("effect")} options={{ "": "Any or none", ...EFFECTS }} />
      </Field>
      {TEXTS.map(({ name, label, placeholder }) => (
        <Field key={name} label={label}>
          <input
            name={name}
            defaultValue={given(name)}
            placeholder={placeholder}
            autoComplete="off"
            className="control w-full"
          />
        </Field>
      ))}
      <div className="col-span-full flex flex-wrap items-center gap-3">
        <Button type="submit" variant="primary">
          Try against history
        </Button>
        <span className="text-muted">A call must meet every condition. * stands for any text. Nothing is changed.</span>
      </div>
    </form>
  );
}
