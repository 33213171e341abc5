/** A path as someone who works in the folder `within` would write it. */
export const relativeTo = (path: string, within?: string | null) =>
  within && path.startsWith(`${within}/`) ? path.slice(within.length + 1) : path;

/** Where room is short the folders give way, and the file's name stays. */
export function FilePath({ path, within }: { path: string; within?: string | null }) {
  const shown = relativeTo(path, within);
  const name = shown.lastIndexOf("/") + 1;
  return (
    <span title={path} className="code flex min-w-0">
      <span className="truncate text-muted">{shown.slice(0, name)}</span>
      <span className="max-w-full shrink-0 truncate">{shown.slice(name)}</span>
    </span>
  );
}
