// The parts of openapi.yaml that the page reads. Only editors and type checkers load this file.

/** @typedef {{id: string, name: string, scopes: string[]}} Identity */
/** @typedef {Record<string, any>} Result A module's return values. A host decides their types, so none is relied on. */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {'waiting' | 'queued' | 'running' | 'succeeded' | 'failed' | 'canceled'} status
 * @property {string} [reason]
 * @property {string} created_at
 * @property {string} [started_at]
 * @property {string} [ended_at]
 * @property {string} [settled_at]
 * @property {string} [approval_expires_at]
 * @property {Record<string, string>} labels
 * @property {Record<string, object>} stats
 * @property {string[]} [failed_hosts]
 * @property {boolean} [ok]
 * @property {boolean} check
 * @property {string} [lock]
 * @property {string} launched_by
 * @property {string} [launched_by_name]
 * @property {string} [template]
 * @property {Record<string, unknown>} [parameters]
 * @property {string} [project]
 * @property {string} [commit]
 * @property {string} [retry_of]
 * @property {{file: string, line: number, message: string}[]} [warnings]
 */

/** @typedef {{type: string, timestamp: string, seq: number, data: Record<string, any>}} RunEvent */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} host
 * @property {string} task
 * @property {'running' | 'ok' | 'failed'} status
 * @property {string} [reason]
 * @property {boolean} detached
 * @property {string} deadline
 * @property {string} [last_contact]
 * @property {string} [ended_at]
 */

/**
 * @typedef {object} Delivery
 * @property {string} id
 * @property {string} webhook_id
 * @property {string} event_type
 * @property {number} seq
 * @property {'pending' | 'delivered' | 'dead'} status
 * @property {number} attempts
 * @property {number} [response_status]
 * @property {string} [detail]
 * @property {string} [last_attempt_at]
 * @property {string} [next_attempt_at]
 */

export {};
