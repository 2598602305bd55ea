export type State =
  | "received" | "buffered" | "assembled" | "validated" | "committed" | "executed"
  | "cancelled" | "incomplete" | "failed" | "expired";

export type ActionState =
  | "awaiting_approval" | "ready" | "dispatched" | "unknown"
  | "succeeded" | "failed" | "denied" | "cancelled" | "expired" | "compensated";

/** As much of an action as viewers see. */
export interface Action {
  readonly id: string;
  readonly call_id: string;
  readonly tool: string;
  readonly state: ActionState;
}

/** A draft at one moment. It never changes: each change makes a new one. */
export interface Draft {
  /** Absent while a session has shown no generation. */
  readonly generation?: string;
  /** Guarded text, a refusal included. Show it as text, never as markup. */
  readonly text: string;
  /** Empty unless the policy has show_reasoning. */
  readonly reasoning: string;
  /** The tool calls that have begun. Their arguments are never part of a draft. */
  readonly calls: readonly { readonly call_id?: string; readonly name: string }[];
  /** The number of bytes released so far. */
  readonly cursor: number;
  /** Absent until the server has said it. */
  readonly state?: State;
  readonly reason?: string;
  readonly detail?: string;
  /** "open" until the decision; "ended" means that there will never be a result. */
  readonly outcome: "open" | "committed" | "ended";
  readonly actions: readonly Action[];
  readonly connection: "connecting" | "live" | "reconnecting" | "closed";
  /** Why following stopped before the last frame. */
  readonly error?: Error;
}

export type Options = ({ generation: string; session?: undefined } | { session: string; generation?: undefined }) & {
  /** Where draftgate is. The default is the page's own origin. */
  url?: string;
  /** A view token or a key. A function is asked before each request, so it can renew one. */
  token: string | (() => string | Promise<string>);
  onChange?: (draft: Draft) => void;
  /** Aborting it is the same as close. */
  signal?: AbortSignal;
  /** Milliseconds without a byte after which the connection counts as lost. The default is 25000. */
  silence?: number;
};

export interface Follower {
  readonly draft: Draft;
  /** The last draft. It never rejects: see the draft's error. */
  readonly done: Promise<Draft>;
  /** Asks the server to stop the generation, and returns its state then: the commit may have won. */
  cancel(): Promise<State>;
  /** Stops following, and leaves the generation running. */
  close(): void;
}

/** A refusal by the server. */
export class DraftgateError extends Error {
  constructor(status: number, code: string, message: string);
  readonly status: number;
  readonly code: string;
}

/** Follows a draft until its generation is decided and all of its actions have settled. */
export function follow(options: Options): Follower;
