import { use, useState } from "react";
import { graphql, type ResultOf } from "@/api/graphql";
import { ThemeContext } from "@/lib/theme";
import { apiUrl } from "@/lib/workspace";
import { Loading } from "@/ui/states";

export const PreviewFields = graphql("fragment PreviewFields on Artifact { previewUrl type rowCount sizeBytes }");

type Previewed = ResultOf<typeof PreviewFields>;

const HEIGHTS: Record<string, number> = { dashboard: 720, chart: 440, presentation_card: 480, form: 480, image: 260 };
const TALLEST = 520;
const SHORT = 240;

/** A sandboxed frame cannot say how tall its content is, so this is a guess, and the frame can be resized. */
function likelyHeight({ type, rowCount, sizeBytes }: Previewed): number {
  if (rowCount !== null) return Math.min(TALLEST, type === "table" ? 110 + rowCount * 34 : 70 + rowCount * 70);
  return HEIGHTS[type] ?? Math.min(TALLEST, 140 + sizeBytes / 4);
}

/** The server's drawing of an artifact. The empty sandbox allows it no script, form, pop-up or cookie. */
export function Preview({ artifact, short }: { artifact: Previewed; short?: boolean }) {
  const theme = use(ThemeContext);
  const [loaded, setLoaded] = useState(false);
  if (!artifact.previewUrl) return null;
  const src = apiUrl(`${artifact.previewUrl}?theme=${theme}`);
  return (
    <div
      className="relative min-h-16 resize-y overflow-hidden"
      style={{ height: Math.min(likelyHeight(artifact), short ? SHORT : Infinity) }}
    >
      {/* A new frame for each address, as navigating one would add to the history that Back walks. */}
      <iframe key={src} title="Preview" sandbox="" src={src} onLoad={() => setLoaded(true)} className="size-full" />
      {!loaded && (
        <div className="absolute inset-0 bg-surface">
          <Loading rows={3} />
        </div>
      )}
    </div>
  );
}
