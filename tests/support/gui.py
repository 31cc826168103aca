"""Drives the real app under Xvfb with xdotool.

The app says what it does in its debug log (G_MESSAGES_DEBUG=Volscope), and tests wait on that.
As a person would, they let it come to rest before each key, click or look: what a key does may
depend on a frame that is still to be laid out, or on a window that is still to get the focus.
"""
import configparser
import contextlib
import re
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import BUILD, ENVIRONMENT

# In seconds. The app waits for a frame, and for movement or typing to stop, with no thread awake.
PATIENCE, FRAME, LONGEST_PAUSE = 60, 0.04, 0.25
WIDTH, HEIGHT = 1280, 4096  # of the screen, which the monkey needs tall
AXIAL, CORONAL, SAGITTAL, MOSAIC, VOLUME, MIP, XRAY, ISO = 0, 1, 2, 4, 5, 6, 7, 8
QUIET = {"GTK_A11Y": "none", "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local",
         "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GDK_BACKEND": "x11", "GTK_USE_PORTAL": "0",
         "GTK_IM_MODULE": "simple"}

# GTK 4.8 leaks a date whenever it looks for recent files that are too old.
SETTINGS = """[Settings]
gtk-enable-animations=0
gtk-cursor-blink=0
gtk-font-name=Cantarell 11
gtk-recent-files-max-age=-1
"""


class Display(NamedTuple):
    name: str
    pid: int
    pixels: np.ndarray  # as they are at each moment, indexed [y, x, channel]


@contextlib.contextmanager
def xvfb():
    """Gives a new display. Its keys do not repeat, since a busy machine may hold one for long."""
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder,
             "-nolisten", "tcp", "-noreset", "-nocursor", "-r"],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            name = f":{int(server.stdout.readline())}"
            pixels = np.memmap(f"{folder}/Xvfb_screen0", np.uint8, "r")[-4 * WIDTH * HEIGHT:]
            yield Display(name, server.pid, pixels.reshape(HEIGHT, WIDTH, 4)[..., 2::-1])
        finally:
            server.terminate()


def count_naps(*pids):
    """How often each thread of the processes has gone to sleep; None if one is awake.

    Mesa writes its shader cache at the lowest priority, where a busy machine may starve it. That
    thread does not count.
    """
    naps = []
    for task in (task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()):
        try:
            status = (task / "status").read_text()
        except OSError:
            return None
        if "disk$" in status:
            continue
        if "State:\tS" not in status:
            return None
        naps += re.findall(r"\nvoluntary_ctxt_switches:.*", status)
    return naps


def has_only_driver_leaks(log):
    """Mesa leaks in a driver that is unloaded by then, which no suppression can express."""
    origins = re.findall(r"leak of .*\n.*#0 .*\n.*#1 (.*)", log)
    return origins and all("<unknown module>" in origin for origin in origins)


def read_scene(path):
    scene = configparser.ConfigParser(interpolation=None)
    assert scene.read(path)
    return scene


def make_environment(display, size):
    """The user's folders are under home/ in the working folder."""
    home = Path("home").resolve()
    for name, text in [("gtk-4.0/settings.ini", SETTINGS),
                       ("volscope/preferences.ini", f"[preferences]\nsize={size}\n")]:
        (home / "config" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "config" / name).write_text(text)
    return {**ENVIRONMENT, **QUIET, "DISPLAY": display.name,
            **{f"XDG_{name.upper()}_HOME": str(home / name)
               for name in ("config", "data", "state")}}


class App:
    """A running volscope. Pixels are dear with no GPU, and those of the 3D view most of all."""

    def __init__(self, display, *files, view="axial", size="800x500", env=None, through=()):
        self.env = {**make_environment(display, size), "G_MESSAGES_DEBUG": "Volscope",
                    **(env or {})}
        self.display = display
        self.lines = []
        self.diary = []
        self.seen = 0
        self.has_chosen = False
        self.process = subprocess.Popen(
            [*through, BUILD / "volscope", "--view", view, *map(str, files)], env=self.env,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.reader = threading.Thread(target=self.read_log, daemon=True)
        self.reader.start()
        self.window = self.focus(".")

    def read_log(self):
        for line in self.process.stdout:
            self.lines.append(re.sub(r"^.*Volscope-DEBUG: [\d:.]+ ", "", line.rstrip()))
            self.note(self.lines[-1])

    def note(self, text):
        """For the report of a failure, which has both the input and the log."""
        self.diary.append(f"{time.monotonic():.2f} {text}")

    @property
    def log(self):
        return "\n".join(self.lines)

    def until(self, condition, what):
        """Polls until the condition gives something true, and returns that."""
        deadline = time.monotonic() + PATIENCE
        while True:
            is_alive = self.reader.is_alive()
            result = condition()
            if result:
                return result
            assert is_alive, f"The app ended before {what}:\n{self.log}"
            assert time.monotonic() < deadline, f"Timed out waiting for {what}"
            time.sleep(0.02)

    def wait_until_still(self, seconds=LONGEST_PAUSE):
        """Until no thread of the app or the display has woken for so long."""
        before, since = None, 0

        def is_still():
            nonlocal before, since
            now = time.monotonic()
            naps = count_naps(self.process.pid, self.display.pid)
            if naps is None or naps != before:
                before, since = naps, time.monotonic()
            return now - since >= seconds

        self.until(is_still, "stillness")

    def is_napping(self):
        """Whether the app has dealt with its input and with the timers that are due."""
        pids = self.process.pid, self.display.pid
        return (naps := count_naps(*pids)) and naps == count_naps(*pids)

    def wait_for_nap(self):
        self.until(self.is_napping, "a nap")

    def wait(self, pattern):
        """The first match in the log since the latest input."""
        return self.until(lambda: next(filter(None, (
            re.search(pattern, line) for line in self.lines[self.seen:])), None), pattern)

    def wait_for_view(self, view=AXIAL, layers=r"[1-9]\d*"):
        self.wait(rf"drew view={view} layers={layers} .*final=1")

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], capture_output=True, text=True,
                              env={**ENVIRONMENT, "DISPLAY": self.display.name}).stdout

    def interrupt(self, *words):
        """Gives input at once, to an app that may never rest."""
        self.seen = len(self.lines)
        self.note(f"INPUT {words}")
        self.xdotool(*words)

    def send(self, *words):
        self.wait_until_still(FRAME)
        self.interrupt(*words)

    def find(self, title):
        return self.xdotool("search", "--all", "--onlyvisible", "--pid", self.process.pid,
                            "--name", title).split()

    def focus(self, title):
        """Waits for a window with such a title, and gives it the keyboard."""
        window = self.until(lambda: self.is_napping() and self.find(title),
                            f"a window called {title}")[-1]
        self.enter(window)
        return window

    def enter(self, window):
        """The pointer goes to a corner, where it raises no tooltip."""
        self.note(f"FOCUS {window}")
        self.xdotool("mousemove", 0, 0, "windowfocus", window)

    def leave(self, title):
        """Waits for a dialog to go, and gives the keyboard back."""
        self.until(lambda: not self.find(title), f"{title} to close")
        self.enter(self.window)

    @property
    def title(self):
        self.wait_until_still(FRAME)
        return self.xdotool("getwindowname", self.window).strip()

    def key(self, *keys):
        for key in keys:
            self.send("key", "--delay", 0, key)

    def type(self, text):
        self.send("type", "--delay", 0, "--", text.replace("\n", "\r"))

    def choose(self, title, path):
        """Answers a file chooser.

        It takes Enter only a moment after the name, and may never rest while it lists completions.
        """
        self.focus(title)
        self.has_chosen = True
        is_saving = title.startswith(("Save", "Export"))
        windows = set(self.find(""))
        self.key("ctrl+a" if is_saving else "ctrl+l")
        replaces = is_saving and Path(path).exists()
        self.type(str(Path(path).resolve()))
        self.wait_for_nap()
        time.sleep(LONGEST_PAUSE)
        self.wait_for_nap()
        self.interrupt("key", "Return")
        if replaces:
            self.wait_until_still()
            self.enter(self.until(lambda: set(self.find("")) - windows,
                                  "the question about replacing").pop())
            self.key("alt+r")
        self.leave(title)

    def export(self, path):
        """Saves the selected layer, or fails to."""
        self.key("ctrl+e")
        self.choose("Export Layer", path)
        self.wait("(done|failed): Saving")

    def open_form(self, search):
        self.key("ctrl+k")
        self.type(search + "\n")
        self.wait("form:")

    def box(self, view):
        """Where a view was last drawn: x, y, width and height."""
        self.wait_until_still(FRAME)
        return tuple(map(int, re.findall(rf"drew view={view} .*at=(.*)", self.log)[-1].split(",")))

    def point(self, view, right=0.5, down=0.5):
        """A place in a view, from fractions of its size."""
        x, y, width, height = self.box(view)
        return round(x + right * width), round(y + down * height)

    def move(self, point):
        return ["mousemove", "--window", self.window, *point]

    def click(self, point, button=1, count=1):
        self.send(*self.move(point), "click", "--repeat", count, "--delay", 30, button)

    def double_click(self, point):
        """The app gets both clicks together, or a slow frame between them would part them."""
        self.send(*self.move(point))
        self.wait_until_still(FRAME)
        self.process.send_signal(signal.SIGSTOP)
        self.interrupt("click", "--repeat", 2, "--delay", 0, 1)
        self.process.send_signal(signal.SIGCONT)

    def drag(self, start, *rest, button=1):
        self.send(*self.move(start), "mousedown", button,
                  *(word for point in rest for word in self.move(point)), "mouseup", button)

    def screenshot(self, view=None):
        """The top of the screen, or one view, as an array that is indexed [y, x, channel]."""
        self.wait_until_still(FRAME)
        x, y, width, height = self.box(view) if view is not None else (0, 0, WIDTH, 720)
        return np.array(self.display.pixels[y:y + height, x:x + width])

    def save_scene(self, path="state.volscene"):
        """Saves the scene, for the first time or again, and returns its sections."""
        is_new = not Path(path).exists()
        self.key("ctrl+shift+s" if is_new else "ctrl+s")
        if is_new:
            self.choose("Save Scene", path)
        self.wait("done: Saving")
        return read_scene(path)

    def has_foreign_leaks(self):
        """GTK's file chooser leaks through g_malloc, where the stacks end, so leaks go unchecked in
        a run that has used it."""
        return has_only_driver_leaks(self.log) or (self.has_chosen and "leak of" in self.log)

    def finish(self):
        """Waits for the app to end, which it must do cleanly."""
        self.process.wait(PATIENCE)
        self.reader.join()
        assert self.process.returncode == 0 or self.has_foreign_leaks(), self.log
        assert "WARNING" not in self.log, self.log

    def quit(self, discard=False):
        self.key("ctrl+q")
        if discard:
            self.focus("Save Changes")
            self.key("alt+d")
        self.finish()

    def kill(self):
        self.process.kill()
        self.process.wait()
