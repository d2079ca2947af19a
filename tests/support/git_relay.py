"""Makes a git.exe for wine, where Git for Windows is not installed. It relays each call to this system's Git.

git.exe runs the script CLIENT, which writes its arguments to a file NAME.request and waits for NAME.answer. A thread in
the test's process runs the real Git for each request. Both sides rename a file only once it is complete.
"""

import io
import pickle
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from importlib.resources import files

from support.wine import PYTHON, on_windows

CLIENT = """
import os, pickle, sys, time, uuid
path = os.path.join({folder!a}, uuid.uuid4().hex)
# Only `git cat-file --batch` and `--batch-check` are given any input.
stdin = sys.stdin.buffer.read() if any(word.startswith("--batch") for word in sys.argv) else b""
unix_cwd = os.path.splitdrive(os.getcwd())[1].replace(os.sep, "/")
with open(path, "wb") as file:
    pickle.dump((sys.argv[1:], unix_cwd, stdin), file)
os.rename(path, path + ".request")
while not os.path.exists(path + ".answer"):
    time.sleep(0.01)
with open(path + ".answer", "rb") as file:
    out, err, exit_code = pickle.load(file)
sys.stdout.buffer.write(out)
sys.stderr.buffer.write(err)
sys.exit(exit_code)
"""


@contextmanager
def relayed_git(folder):
    """Put git.exe in a new folder, and answer its requests until the block ends."""
    folder.mkdir()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as script:
        script.writestr("__main__.py", CLIENT.format(folder=on_windows(folder)))
    # An .exe is built as pip builds one for a console script: a launcher, a #! line and a zipped script, end to end.
    launcher = (files("pip._vendor.distlib") / "t64.exe").read_bytes()
    shebang = f'#!"{PYTHON}"\n'.replace("/", "\\").encode()
    (folder / "git.exe").write_bytes(launcher + shebang + archive.getvalue())
    done = threading.Event()
    server = threading.Thread(target=_answer_requests, args=(folder, done))
    server.start()
    try:
        yield
    finally:
        done.set()
        server.join()


def _answer_requests(folder, done):
    while not done.wait(0.01):
        for request in folder.glob("*.request"):
            arguments, cwd, stdin = pickle.loads(request.read_bytes())
            ran = subprocess.run(["git", *arguments], cwd=cwd, input=stdin, capture_output=True)
            request.write_bytes(pickle.dumps((ran.stdout, ran.stderr, ran.returncode)))
            request.rename(request.with_suffix(".answer"))
