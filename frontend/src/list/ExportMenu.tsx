import { Menu } from "@base-ui/react/menu";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useRef } from "react";
import { fetchFile } from "@/api/client";
import { Button, buttonStyle } from "@/ui/Button";
import { Dialog, DialogButtons } from "@/ui/Dialog";
import { Notice } from "@/ui/states";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines" };

/** The file is saved only once it is whole, so an export that fails leaves neither the console nor half a file. */
export function ExportMenu({ name, filter }: { name: string; filter: () => unknown }) {
  const running = useRef<AbortController>(null);
  const download = useMutation({
    async mutationFn(format: string) {
      running.current = new AbortController();
      const body = new URLSearchParams({ format, filter: JSON.stringify(filter()) });
      const file = await fetchFile(`/api/export/${name}`, { method: "POST", body, signal: running.current.signal });
      const href = URL.createObjectURL(file);
      Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
      URL.revokeObjectURL(href);
    },
  });
  function cancel() {
    download.reset();
    running.current?.abort();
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
                <Menu.Item onClick={cancel} className="option">
                  Cancel the export
                </Menu.Item>
              ) : (
                Object.entries(FORMATS).map(([format, label]) => (
                  <Menu.Item key={format} onClick={() => download.mutate(format)} className="option">
                    {label}
                  </Menu.Item>
                ))
              )}
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
      {download.error && (
        <Dialog title="The export failed" description="No file was saved." onClose={download.reset}>
          <Notice tone="bad">{download.error.message}</Notice>
          <DialogButtons>
            <Button onClick={download.reset}>Close</Button>
          </DialogButtons>
        </Dialog>
      )}
    </>
  );
}
