import { Popover } from "@base-ui/react/popover";
import { CalendarDays, Check } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { describeRange, momentsOf, PRESETS, type Preset, pickedBounds, type TimeRange, ZONE } from "@/lib/time";
import { Button, buttonStyle } from "@/ui/Button";
import { Notice } from "@/ui/states";

export function TimeRangePicker({ range, onChange }: { range: TimeRange; onChange: (range: TimeRange) => void }) {
  const [open, setOpen] = useState(false);
  const pick = (picked: TimeRange) => {
    setOpen(false);
    onChange(picked);
  };
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className={`${buttonStyle()} h-auto min-h-8 whitespace-normal`}>
        <CalendarDays className="text-muted" />
        <span className="sr-only">Time range: </span>
        {describeRange(range)}
        <span className="text-xs font-normal text-muted">{ZONE}</span>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Positioner sideOffset={4} align="end" className="z-20">
          <Popover.Popup
            aria-label="Time range"
            className="popup flex max-h-(--available-height) overflow-y-auto max-sm:flex-col"
          >
            <div className="min-w-40">
              {(Object.keys(PRESETS) as Preset[]).map((preset) => (
                <button
                  key={preset}
                  type="button"
                  className="option justify-between"
                  onClick={() => pick({ range: preset })}
                >
                  {PRESETS[preset].label}
                  {"range" in range && range.range === preset && <Check className="text-accent" />}
                </button>
              ))}
            </div>
            <CustomRange range={range} onPick={pick} />
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}

function CustomRange({ range, onPick }: { range: TimeRange; onPick: (range: TimeRange) => void }) {
  const [problem, setProblem] = useState<string>();
  const [first, end] = momentsOf("range" in range ? {} : range);

  function apply(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const moment = (name: string) => ({ day: String(form.get(`${name} day`)), time: String(form.get(`${name} time`)) });
    const picked = [moment("From"), moment("To")] as const;
    const { since, until } = pickedBounds(...picked);
    if (picked.some(({ day, time }) => time && !day)) setProblem("A time needs its day.");
    else if (!since && !until) setProblem("Pick a day, or a range from the list.");
    else if (since && until && since >= until) setProblem("The range ends before it starts.");
    else onPick({ since, until });
  }

  return (
    <form onSubmit={apply} className="flex w-72 flex-col gap-3 p-3 max-sm:border-t sm:ml-1 sm:border-l">
      {Object.entries({ From: first, To: end }).map(([name, { day, time }]) => (
        <fieldset key={name} className="flex gap-2">
          <legend className="mb-1 text-xs text-muted">{name}</legend>
          <input
            type="date"
            max="9999-12-30"
            defaultValue={day}
            name={`${name} day`}
            aria-label={`${name} day`}
            className="control min-w-0 flex-1"
          />
          <input
            type="time"
            defaultValue={time}
            step={time.length > 5 ? 1 : 60}
            name={`${name} time`}
            aria-label={`${name} time`}
            className="control"
          />
        </fieldset>
      ))}
      <p className="text-xs text-muted">In {ZONE}. Leave the times empty for whole days.</p>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <Button type="submit" variant="primary" className="mt-auto">
        Apply
      </Button>
    </form>
  );
}
