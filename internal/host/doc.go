// Package host runs on the machine with the files. It owns all that is private or on the agent's path: the journals,
// findings and their delivery, restore points and the workspace tools. It never waits for the API or the manager.
//
// # Sessions
//
// A session has one mutex and one stored state, which its components share (see session.go). A request reaches them
// through three methods:
//
//   - read locks the session. Its callback changes nothing that is stored.
//   - update locks and opens the session, runs its callback, and commits. A commit writes whatever has changed in one
//     transaction, and only then sends commands to the shim. So nothing reaches the agent that is not on disk.
//   - stage is update without the commit, for a change that a later update of the same request makes durable, and for
//     reading what only an open session has, such as its events.
//
// Reevaluating, closing and deleting a session must not open it, so they take the lock themselves.
//
// A component's methods assume that the lock is held, unless their comment says otherwise.
//
// # Lock order
//
//  1. ClusterConnection.consentMu, or points.Registry.pruneMu
//  2. a directory's restore.Snapshotter, which calls back into its session through restore.Request.IsInTime
//  3. session.mu, of one session at a time
//  4. the locks that call out to nothing: those of sessionRegistry, shimRegistry, changeNotifier, retentionClock and
//     points.Registry.mu
package host
