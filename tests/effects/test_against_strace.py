"""Harmless commands are run in a scratch folder, and the files that the kernel saw are compared with the effects."""

import os
import re
import shutil
import subprocess

import pytest

from tests.effects.test_commands import doings

COMMANDS = """\
cat a b > c
head -n 1 a | tee -a b sub/c
cd sub && tail -n1 d ../a >> e
(cd sub; wc -l d); sort -k 1 -o c a
grep -m 1 -e x a b 2> c
grep -f a b
sed -n -e p a
awk -F : -v n=1 '{ print }' a > c
cut -d : -f 1 a | uniq - c
cp a b sub/
mv a sub/f
rm -f a sub/d
touch -d yesterday c
truncate -s 0 b
dd if=a of=c bs=1
gzip a
tar cf c.tar -C sub d
diff <(cat a) b
for f in a b; do cp $f "$f.old"; done
F=sub/d; echo "$(< $F)" > 'c d'
echo a b | xargs cat
timeout 5 env X=1 nice sh -c 'cat "$1" > c' _ a
touch sub/{x,y}.txt
echo 'rm a' # rm b
base64 -w 0 < a > c && sha256sum c"""
OPENED = re.compile(r"(?:creat\(|open(?:at)?\(.*?\", )([A-Z_|]*).*= \d+<(.+)>$")
REMOVED = re.compile(r'(unlinkat|renameat2?)\(\w+<(.+?)>, "(.+?)"(?:, \w+<(.+?)>, "(.+?)")?.*= 0$')


def traced(lines):
    for line in lines:
        if (opened := OPENED.search(line)) and not os.path.isdir(opened[2]):
            yield "read" if "O_RDONLY" in opened[1] else "write", opened[2]
        elif removed := REMOVED.search(line):
            yield "delete", os.path.join(removed[2], removed[3])
            if removed[5]:
                yield "write", os.path.join(removed[4], removed[5])


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("command", COMMANDS.splitlines())
def test_the_files_are_those_that_the_kernel_saw(command, tmp_path):
    folder = tmp_path / "work"
    (folder / "sub").mkdir(parents=True)
    for name in ("a", "b", "sub/d"):
        (folder / name).write_text("x\n")

    trace = ["strace", "-ff", "-y", "-e", "trace=file", "-o", tmp_path / "trace"]
    subprocess.run([*trace, "bash", "-c", command], cwd=folder, capture_output=True, check=False)

    lines = [line for path in tmp_path.glob("trace.*") for line in path.read_text().splitlines()]
    if not lines:
        pytest.skip("this system does not allow tracing")
    seen = {(kind, path) for kind, path in traced(lines) if path.startswith(str(folder))}
    assert {effect for effect in doings(command, str(folder)).effects if effect.kind != "program"} == seen
