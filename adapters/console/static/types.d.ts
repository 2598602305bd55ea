// The parts of the API's answers that the console reads.

export interface Tables {
  path: string[];
  endings: string[];
  rules: { from: string[]; to: string; when: string }[];
  roles: string[];
  routes: Record<string, string[] | undefined>;
}

export interface Me { name: string; workspace: string; roles: string[] }

/** What a page is given. Its signal ends when another page opens. */
export interface Route { id: string; query: URLSearchParams; signal: AbortSignal }

export interface By { key?: string; actor?: string; note?: string }

export interface Step extends By {
  state: string; at: string; reason?: string; detail?: string;
  checks?: { rule: string; outcome: string; ms: number }[];
}

export interface Version extends By { type: string; version: number; at: string; source?: string; reason?: string }

export interface Result {
  version: number; source: string; digest: string; text: string;
  tool_calls: { name: string; arguments: unknown }[];
}

export interface Generation {
  id: string; state: string; reason?: string; detail?: string; violations?: string[]; cancelled_by?: By;
  policy?: string; policy_version?: string; session?: string; principal?: string; operation?: string;
  prompt_version?: string; parent?: string; provider_id?: string; metadata?: Record<string, string>;
  created_at: string; updated_at: string; result?: Result; retracted?: Version; erased?: unknown;
}

export interface Action {
  id: string; state: string; generation: string; tool: string; arguments: unknown; description: string; digest: string;
  principal?: string; created_at: string; result?: unknown; error?: string; history: Step[];
  approval?: { detail: string; expires_at: string; earlier?: { state: string; generation?: string; description?: string }[] };
}

export interface Match {
  rule: string; entity?: string; action: string; start: number; end: number;
  at: string; generation?: string; policy: string; stage: string; matched?: string;
}

export interface Policy {
  name: string; version: string; source: string; updated_at?: string; yaml?: string;
  versions?: (By & { version: string; at: string; yaml: string })[];
}

export interface Key {
  name: string; workspace: string; roles: string[]; policy?: string; source: string;
  quota?: { tokens: number; per: string }; created_at?: string; revoked_at?: string;
}

export interface Score {
  entity?: string; labelled: number; found: number; false: number;
  precision: number | null; recall: number | null; f1: number | null;
}

export interface Mistake { line: number; entity: string; text: string }

export interface Spread { count: number; p50_ms: number; p95_ms: number }

export interface Tally {
  since: string; generations: number; first_fragment: Spread; commit: Spread;
  outcomes: { state: string; reason?: string; count: number }[];
}

export interface Overview extends Tally { until: string; partial: boolean; slices: Tally[] }
