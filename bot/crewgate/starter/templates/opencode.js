// Has crewgate judge what OpenCode writes. Written by `crewgate init --hooks`.
import { execFile } from "node:child_process"

const COMMAND = ["crewgate", "hook", "opencode"]
const TOOLS = ["write", "edit", "multiedit", "apply_patch", "bash"]

export const Crewgate = async ({ client, directory }) => {
  const parents = new Map() // a subagent has a session of its own
  const interrupted = new Set()
  const topOf = (session) => (parents.has(session) ? topOf(parents.get(session)) : session)

  // Where crewgate is missing or fails, the answer is empty and the agent goes on.
  const ask = (name, session, fields) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 60_000 }
      const child = execFile(COMMAND[0], COMMAND.slice(1), options, (_, output) => {
        try {
          resolve(JSON.parse(output))
        } catch {
          resolve({})
        }
      })
      const who = { session_id: topOf(session), agent_id: parents.has(session) ? session : "" }
      child.stdin?.on("error", () => {})
      child.stdin?.end(JSON.stringify({ hook_event_name: name, cwd: directory, ...who, ...fields }))
    }).catch(() => ({}))

  const askOfTool = async (name, { tool, sessionID, callID }, args) => {
    if (!TOOLS.includes(tool)) return {}
    const answer = await ask(name, sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
    tellUser(answer)
    return answer.hookSpecificOutput ?? {}
  }

  const tellUser = ({ systemMessage: message }) =>
    message && client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})

  return {
    "tool.execute.before": async (input, output) => {
      const { permissionDecisionReason } = await askOfTool("PreToolUse", input, output.args)
      if (permissionDecisionReason) throw new Error(permissionDecisionReason)
    },
    "tool.execute.after": async (input, output) => {
      const { additionalContext } = await askOfTool("PostToolUse", input, input.args)
      if (additionalContext) output.output += `\n\n${additionalContext}`
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID)
      }
      if (type === "session.error") interrupted.add(properties.sessionID)
      // A subagent has answered by the time it is idle, so its parent is sent back in its place.
      if (type !== "session.idle" || parents.has(properties.sessionID)) return
      const id = properties.sessionID
      if (interrupted.delete(id)) return
      const answer = await ask("Stop", id)
      tellUser(answer)
      if (answer.reason) {
        await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: answer.reason }] } })
      }
    },
  }
}
