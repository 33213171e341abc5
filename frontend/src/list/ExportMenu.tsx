import { Menu } from "@base-ui/react/menu";
import { Download } from "lucide-react";
import { buttonStyle } from "@/ui/Button";
import { useDownload } from "./download";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines" };

export function ExportMenu({ name, filter }: { name: string; filter: () => unknown }) {
  const download = useDownload();
  function start(format: string) {
    const form = { format, filter: JSON.stringify(filter()) };
    download.start({ path: `/api/export/${name}`, form, fileName: `${name}.${format}` });
  }

  return (
    <>
      <Menu.Root>
        <Menu.Trigger className={buttonStyle()}>
          <Download className="text-muted" />
          {download.isPending ? "Exporting…" : "Export"}
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner sideOffset={4} align="end" className="z-20">
            <Menu.Popup className="popup min-w-40">
              {download.isPending ? (
                <Menu.Item onClick={download.cancel} className="option">
                  Cancel the export
                </Menu.Item>
              ) : (
                Object.entries(FORMATS).map(([format, label]) => (
                  <Menu.Item key={format} onClick={() => start(format)} className="option">
                    {label}
                  </Menu.Item>
                ))
              )}
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
      {download.failure}
    </>
  );
}
