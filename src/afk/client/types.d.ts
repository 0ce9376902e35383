// The client's side of protocol.py, and what an adapter must provide.

export type Activity = "working" | "retrying" | "idle" | "failed" | "aborted" | "deleted"

export interface Permission {
  kind: "permission"
  id: string
  action: string
  command?: string
  description?: string
  said?: string
  targets: string[]
  changes: { path: string; diff?: string; leftOut?: number }[]
  details: object
  always: string[]
  leftOut?: number
}

export interface Questions {
  kind: "question"
  needsKeyboard?: boolean
  id: string
  questions: {
    text: string
    options: { label: string; description?: string }[]
    multiple: boolean
  }[]
}

export interface SessionFacts {
  directory: string
  title?: string
  parentID?: string
  agent?: string
  /** provider/model */
  model?: string
  todos?: { text: string; status: string }[]
}

export interface Running {
  tool: string
  what?: string
  since: number
}

export interface SessionReport extends Partial<SessionFacts> {
  id: string
  activity: Activity
  since: number
  problem?: string
  nextTry?: number
  prompts: (Permission | Questions)[]
  lastText?: string
  lastTool?: string
  typedAt?: number
  outputAt?: number
  running?: Running[]
  edited?: string[]
  shellSpans?: [number, number][]
}

export interface Answer {
  sessionID: string
  promptId: string
  decision?: "once" | "always" | "reject"
  answers?: string[][]
}

/** What the user may switch a session to. */
export interface Choices {
  agents: string[]
  models: string[]
}

export interface Steer {
  agent?: string
  model?: string
  compact?: boolean
}

export interface Offer {
  uid: string
  sessionID: string
  key: string
  command?: "new" | "answer" | "stop" | "steer"
  /** The reply as the user wrote it; `texts` is what the agent gets. */
  body: string
  texts: string[]
  /** What the transcript shows in place of `texts`. */
  shown?: string
  images?: { path: string; mime: string }[]
  interrupt?: boolean
  mayInject?: boolean
  title?: string
  directory?: string
  answer?: Answer
  steer?: Steer
}

/** One version of opencode. `inject`, `steer` and `create` must be safe to repeat with the same offer. */
export interface Host {
  directory: string
  storage: string
  version(): Promise<string>
  /** Undefined if there is no such session. */
  describe(sessionID: string): Promise<SessionFacts | undefined>
  choices(): Promise<Choices>
  /** False while a better moment for this offer's `steer` is to come. */
  canSteer(offer: Offer): boolean
  /** Returns once a message would come after the change. It does not wait for a compaction's end. */
  steer(sessionID: string, offer: Offer): Promise<void>
  inject(sessionID: string, offer: Offer): Promise<void>
  /** Starts a turn on an injected reply that an idle session has not taken up. */
  wake(sessionID: string): Promise<void>
  /** The bodies of injected replies that no turn has read. They no longer wake the session. */
  takeUnread(sessionID: string): Promise<string[]>
  create(offer: Offer): Promise<string>
  /** False if the prompt is no longer open. */
  answer(answer: Answer, text: string): Promise<boolean>
  /** Whether this answer ends the turn even if it has a text, which no model call then reads. */
  endsTurn(answer: Answer): boolean
  abort(sessionID: string): Promise<void>
  toast(message: string, well: boolean): Promise<unknown>
}
