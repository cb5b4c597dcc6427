package main

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

const (
	busyInterval = time.Second
	// busyModelLatency is the model's response time in a busy session. lastAdvisorLatency is the last advisor's
	// response time in a timed turn.
	busyModelLatency, lastAdvisorLatency = 150 * time.Millisecond, 30 * time.Millisecond
	endedSteps                           = 8
)

func newAdviseCall(severity, file string) scripted.Reply {
	return scripted.Use("advise", map[string]string{
		"severity": severity,
		"note":     file + ".go drops the error of Save, so an order that was not stored is shown as paid. Return the error, and roll the payment back.",
	})
}

// runAdvisedTurns runs one session in which every turn gets a blocker. Delivery waits for all advisors of
// the step, so the last advisor submits the blocker.
func (env *benchEnv) runAdvisedTurns(turns int) *agent {
	var remainingAdvisors atomic.Int64
	env.setScript(func(request scripted.Request) scripted.Reply {
		if remainingAdvisors.Add(-1) != 0 {
			return replyWithNoFindings(request)
		}
		time.Sleep(lastAdvisorLatency)
		return newAdviseCall("blocker", env.advice.Start(env.advice.NewMarker()))
	})
	a := env.newAgent("long", env.createCheckout("long", smallFiles))
	for range turns {
		a.sendBatch(a.newBatch(newPromptEvents()...))
		env.delivered.Store(nil)
		remainingAdvisors.Store(int64(len(presets)))
		a.runStep()
		if env.WaitUntil("advice", func() bool { return env.delivered.Load() != nil }); env.Err() != nil {
			break
		}
		a.sendBatch(a.newBatch(transcript.Event{Type: transcript.Receipt, ID: *env.delivered.Load()}, newTurnEndEvent()))
		a.waitForReviews()
	}
	return a
}

// runBusySessions has each agent work in a repository of its own. Some reviews search it, and some advise.
func (env *benchEnv) runBusySessions(count int, duration time.Duration) {
	var calls atomic.Int64
	env.setScript(func(request scripted.Request) scripted.Reply {
		reply, n := replyWithNoFindings(request), calls.Add(1)
		if _, searched := request.LastToolResult(); !searched && n%10 == 0 {
			reply = scripted.Use("grep", map[string]string{"pattern": "func CartTotal"})
		} else if n%10 == 5 {
			reply = newAdviseCall("concern", fmt.Sprint("order", n))
		}
		reply.Delay = busyModelLatency
		return reply
	})
	var agents []*agent
	for i := range count {
		name := fmt.Sprint("busy", i)
		agents = append(agents, env.newAgent(name, env.createCheckout(name, smallFiles)))
	}
	var working sync.WaitGroup
	start := time.Now()
	for i, a := range agents {
		working.Go(func() {
			// Use a fixed schedule, so that a slow response does not reduce the load.
			first := busyInterval * time.Duration(i) / time.Duration(count)
			time.Sleep(first)
			a.sendBatch(a.newBatch(newPromptEvents()...))
			for due := first; due < duration; due += busyInterval {
				time.Sleep(time.Until(start.Add(due)))
				a.runStep()
			}
			a.endSession(nil)
		})
	}
	working.Wait()
	for _, a := range agents {
		a.waitForReviews()
	}
}

// runEndedSessions creates count short, ended sessions, each with reviews and findings.
func (env *benchEnv) runEndedSessions(count int) {
	var calls atomic.Int64
	env.setScript(func(scripted.Request) scripted.Reply {
		return newAdviseCall("concern", fmt.Sprint("order", calls.Add(1)))
	})
	dir := env.createCheckout("ended", smallFiles)
	agents := make([]*agent, count)
	for i := range agents {
		agents[i] = env.newAgent(fmt.Sprint("ended", i), dir)
	}
	for chunk := range slices.Chunk(agents, busySessions) {
		for _, a := range chunk {
			events := newPromptEvents()
			for range endedSteps {
				_, _, before, after := a.generateWriteStep(a.session.ID)
				events = slices.Concat(events, before, after)
			}
			a.endSession(events)
		}
		for _, a := range chunk {
			a.waitForReviews()
		}
	}
}

// endSession sends the last events, and ends the turn and the session.
func (a *agent) endSession(events []transcript.Event) {
	batch := a.newBatch(append(events, newTurnEndEvent())...)
	batch.Ended = true
	a.sendBatch(batch)
}
