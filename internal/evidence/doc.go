// Package evidence establishes, with no model, what a session changed, which checks ran and what they reported. From that
// it judges claims of success, and finds loops and weakened tests. It does no I/O.
//
// Facts come from restore points, declared checks, known runners and exit codes. The agent's wording decides only whether
// it has to be told a fact.
package evidence
