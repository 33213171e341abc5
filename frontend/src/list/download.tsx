import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { fetchFile } from "@/api/client";
import { Button } from "@/ui/Button";
import { Dialog, DialogButtons } from "@/ui/Dialog";
import { Notice } from "@/ui/states";

type Download = { path: string; form: Record<string, string>; fileName: string };

/** The file is saved only once it is whole, so a download that fails leaves neither the console nor half a file. */
export function useDownload() {
  const running = useRef<AbortController>(null);
  const { mutate, isPending, error, reset } = useMutation({
    async mutationFn({ path, form, fileName }: Download) {
      running.current = new AbortController();
      const body = new URLSearchParams(form);
      const href = URL.createObjectURL(await fetchFile(path, { method: "POST", body, signal: running.current.signal }));
      Object.assign(document.createElement("a"), { href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
  });
  function cancel() {
    reset();
    running.current?.abort();
  }
  const failure = error && (
    <Dialog title="The export failed" description="No file was saved." onClose={reset}>
      <Notice tone="bad">{error.message}</Notice>
      <DialogButtons>
        <Button onClick={reset}>Close</Button>
      </DialogButtons>
    </Dialog>
  );
  return { start: mutate, isPending, cancel, failure };
}
