// Written by project-memory's `setup`, and deleted by `setup --remove`. It passes OpenCode's events to
// project-memory's hook commands, as payloads in Claude Code's format, and acts on their replies.
import { spawnSync } from "node:child_process";

// The shell line for each job, as { brief: { command }, reminder: { command }, hook: { command } }.
const HOOKS = {/* filled in by setup */};
const TIMEOUT_MILLISECONDS = 10000;
const CHANGING_TOOLS = ["bash", "write", "edit", "apply_patch"];
const WATCHED_TOOLS = [...CHANGING_TOOLS, "read", "skill"];

// The `shell` option for spawnSync, where `true` means the system's default shell. On Windows that is cmd, which starts
// quickly but cannot expand a variable such as $HOME.
const shellFor = (line) => (process.platform === "win32" && line.includes("$") ? "powershell.exe" : true);

// Wraps a handler so that it swallows its errors. An exception in a handler would end OpenCode's run.
const neverFailing = (handler) => async (input, output) => {
  try {
    return await handler(input, output);
  } catch {
    return undefined;
  }
};

export const ProjectMemory = async ({ client, directory }) => {
  const sessions = new Map(); // { id, isSubagent, brief } for each session seen so far, by its id.
  const createdSessionIds = new Set(); // The sessions that began in this process. Any other has been resumed.

  // Runs one of the HOOKS and returns its reply, which may have a `context` or a `denial`. It is synchronous, because
  // `opencode run` exits as soon as a session is idle, and would not wait for a promise.
  function runHook(hook, event, session, fields = {}) {
    const ids = { session_id: session.id, agent_id: session.isSubagent ? session.id : "", opencode_pid: process.pid };
    const finished = spawnSync(hook.command, {
      shell: shellFor(hook.command),
      cwd: directory,
      env: { ...process.env, OPENCODE_PROJECT_DIR: directory },
      input: JSON.stringify({ hook_event_name: event, cwd: directory, ...ids, ...fields }),
      encoding: "utf8",
      timeout: TIMEOUT_MILLISECONDS,
      windowsHide: true,
    });
    return JSON.parse(finished.stdout || "{}");
  }

  // Tells project-memory that the session starts, and keeps the brief that it returns. `source` says why it starts.
  // `startId` identifies this start, so that it gets only one brief even if the plugin is installed twice.
  function loadBrief(session, source, startId) {
    const event = session.isSubagent ? "SubagentStart" : "SessionStart";
    session.brief = runHook(HOOKS.brief, event, session, { source, start_id: String(startId) }).context;
  }

  // Returns the session with this id. The first time, it also loads the session's brief.
  async function sessionById(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } });
      // Another handler may have added the session during the wait.
      if (!sessions.has(id)) {
        sessions.set(id, { id, isSubagent: Boolean(data.parentID) });
        loadBrief(sessions.get(id), createdSessionIds.has(id) ? "startup" : "resume", process.pid);
      }
    }
    return sessions.get(id);
  }

  // Returns the reason why a guard forbids this tool call, or undefined if none does.
  const denialOf = neverFailing(async ({ tool, sessionID, callID }, { args }) => {
    if (!CHANGING_TOOLS.includes(tool)) return undefined;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    return runHook(HOOKS.hook, "PreToolUse", await sessionById(sessionID), call).denial;
  });

  return {
    // Adds the brief to the system prompt of every request.
    "experimental.chat.system.transform": neverFailing(async ({ sessionID }, { system }) => {
      const brief = sessionID && (await sessionById(sessionID)).brief;
      if (brief) system.push(brief);
    }),

    // Adds the reminder to the person's prompt, as one more part of the message.
    "chat.message": neverFailing(async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const fields = { prompt: typed.map((part) => part.text).join("\n"), message_id: message.id };
      const text = runHook(HOOKS.reminder, "UserPromptSubmit", await sessionById(sessionID), fields).context;
      const id = `${parts.at(-1).id}m`; // Parts are sorted by id, so any suffix puts the new one last.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    // Tells the commands that the agent runs which session they belong to.
    "shell.env": neverFailing(({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    }),

    // Stops a call that a guard forbids. That takes an exception, so this handler is not wrapped in `neverFailing`.
    "tool.execute.before": async (input, output) => {
      const denial = await denialOf(input, output);
      if (denial) throw new Error(denial); // The call fails with this text, and the run goes on.
    },

    // Appends any lessons that bear on a tool call to the call's output.
    "tool.execute.after": neverFailing(async ({ tool, sessionID, callID, args }, result) => {
      if (!WATCHED_TOOLS.includes(tool)) return;
      const outcome = tool === "bash" ? { exit_code: result.metadata?.exit, tool_response: result.output } : {};
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID, ...outcome };
      const lessons = runHook(HOOKS.hook, "PostToolUse", await sessionById(sessionID), call).context;
      if (lessons) result.output += `\n\n<project-memory>\n${lessons}\n</project-memory>`;
    }),

    // Reports the end of a turn, and loads the brief again after a compaction.
    event: neverFailing(({ event }) => {
      const { sessionID } = event.properties;
      if (event.type === "session.created") createdSessionIds.add(sessionID);
      const session = sessions.get(sessionID);
      if (!session) return;
      if (event.type === "session.idle") runHook(HOOKS.hook, "Stop", session);
      if (event.type === "session.compacted") {
        runHook(HOOKS.hook, "PreCompact", session);
        loadBrief(session, "compact", event.id);
      }
    }),
  };
};
