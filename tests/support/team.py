"""A team of clones around one real Git remote."""

import subprocess

from support.project import Project, git

FOLDER = ".memory-team"


class Clone(Project):
    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "--allow-empty", "-m", "Work")

    def pull(self):
        self.commit()
        git(self.root, "pull", "-q", "--no-rebase", "--no-edit", "origin", "main")

    def push(self):
        self.pull()
        git(self.root, "push", "-q", "origin", "HEAD:main")

    def sync(self):
        """Pull, run the command `sync`, and return the counts that it reports."""
        self.pull()
        return self.json("sync")

    def team_files(self):
        return sorted(path for path in (self.root / FOLDER).rglob("*") if path.is_file())

    def team_text(self):
        """Return the text of all the team files, in a form that can be searched.

        In a file, each line starts with six characters of a checksum, and a long line is continued after `    |`.
        This removes the checksums and joins the continued lines.
        """
        lines = []
        for path in self.team_files():
            lines += [line[len("123456 ") :] for line in path.read_text("utf-8").split("\n")]
        return "\n".join(lines).replace("\n    |", "")

    def git_objects(self):
        """Return the contents of every object in the repository, even those that no branch reaches."""
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True).stdout

    def conflicts(self):
        return {item["key"]: item["detail"] for item in self.json("review")["items"] if item["reason"] == "conflict"}


class Team:
    """A remote and its clones. At first there is only Ana's clone, whose memory is not shared yet."""

    def __init__(self, folder):
        self.folder = folder
        self.remote = folder / "remote.git"
        # An empty --template leaves out Git's sample hooks.
        git(folder, "init", "-q", "--bare", "--template=", "-b", "main", self.remote)
        self.ana = self.clone("ana")
        # An older Git does not take the branch's name from an empty remote.
        git(self.ana.root, "symbolic-ref", "HEAD", "refs/heads/main")
        self.ana.commit()
        git(self.ana.root, "push", "-q", "origin", "main")
        self.ana("init --name Ana --key person:ana --project billing")

    def clone(self, name):
        no_background_work = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"]
        git(self.folder, "clone", "-q", "--template=", *no_background_work, self.remote, name)
        return Clone(self.folder / name, repository=False)

    def join(self, name):
        clone = self.clone(name)
        clone(f"init --name {name.title()} --key person:{name}")
        return clone

    def share(self):
        self.ana("share --all")
        self.ana.push()
        return self


def exchange(*clones):
    """Everyone pushes, and then everyone pulls and syncs."""
    for clone in clones:
        clone.push()
    for clone in clones:
        clone.sync()
        assert clone.json("verify")["ok"]
