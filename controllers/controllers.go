// Package controllers contains what the reconcilers in controllers/host and controllers/manager share: status
// conditions, watch predicates and lesson synchronization.
//
// Each reconciler gathers its inputs, computes a status in a pure function, and writes it. Every status follows kstatus,
// so Flux and kubectl wait can read it.
package controllers

import "time"

const (
	// HeartbeatsPerTimeout is the number of heartbeats that a host sends within the Council's hostTimeout.
	HeartbeatsPerTimeout = 4
	// EngineProbeInterval is the interval between probes of a MemoryEngine.
	EngineProbeInterval = time.Minute
	// ReasonHostGone marks a Session or a Workspace whose host has sent no update for the Council's hostTimeout.
	ReasonHostGone = "HostGone"
)
