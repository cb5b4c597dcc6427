//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

type args = map[string]any

// modelServer serves both the advisors and the agent. A script answers the advisors, and the test answers each agent call.
type modelServer struct {
	*scripted.Server
	agentCalls chan agentCall
	// unansweredCall is the call that respondUntil has received and left for waitForAgentCall.
	unansweredCall *agentCall
	subagent       *atomic.Pointer[subagentScript]
}

// subagentScript answers the model requests that isSubagent accepts.
type subagentScript struct {
	isSubagent func(scripted.Request) bool
	script     scripted.Script
}

// agentCall is a model request from the agent. It blocks until respond is called.
type agentCall struct {
	scripted.Request
	reply chan scripted.Reply
}

func (c agentCall) respond(reply scripted.Reply) { c.reply <- reply }

// withModel starts the model server.
func (env *testEnv) withModel(advisor scripted.Script) *testEnv {
	env.t.Helper()
	asked := make(chan agentCall, 100)
	subagent := new(atomic.Pointer[subagentScript])
	env.model = &modelServer{agentCalls: asked, subagent: subagent, Server: scripted.Start(env.t, scripted.AdaptCLI(func(request scripted.Request) scripted.Reply {
		if request.HasTool("advise") {
			return advisor(request)
		}
		if current := subagent.Load(); current != nil && current.isSubagent(request) {
			return current.script(request)
		}
		call := agentCall{Request: request, reply: make(chan scripted.Reply, 1)}
		asked <- call
		select {
		case reply := <-call.reply:
			return reply
		case <-env.t.Context().Done():
			return scripted.Reply{}
		}
	}))}
	return env
}

// waitForAgentCall waits for the agent to call its model. Its earlier tools have run by then.
func (env *testEnv) waitForAgentCall() agentCall {
	env.t.Helper()
	if call := env.model.unansweredCall; call != nil {
		env.model.unansweredCall = nil
		return *call
	}
	return receiveWithTimeout(env.t, env.model.agentCalls, "the agent to call its model")
}

// scriptSubagent answers the model requests that isSubagent accepts with replies, while the test answers the main agent.
func (env *testEnv) scriptSubagent(isSubagent func(scripted.Request) bool, replies ...scripted.Reply) {
	env.model.subagent.Store(&subagentScript{isSubagent, scripted.Sequence(replies...)})
}

// respondUntil answers the agent's calls with newReply until isDone accepts one, which it leaves unanswered.
func (env *testEnv) respondUntil(newReply func() scripted.Reply, isDone func(scripted.Request) bool) {
	env.t.Helper()
	for deadline := time.Now().Add(testTimeout); time.Now().Before(deadline); {
		call := env.waitForAgentCall()
		if isDone(call.Request) {
			env.model.unansweredCall = &call
			return
		}
		call.respond(newReply())
	}
	env.t.Fatal("timed out waiting for the expected model request")
}

// respondToAgent answers the agent's next calls, and returns the last of them.
func (env *testEnv) respondToAgent(replies ...scripted.Reply) scripted.Request {
	env.t.Helper()
	var call agentCall
	for _, reply := range replies {
		call = env.waitForAgentCall()
		call.respond(reply)
	}
	return call.Request
}

// listAdvisorRequests returns the model requests of all reviews so far.
func (env *testEnv) listAdvisorRequests() []scripted.Request {
	var requests []scripted.Request
	collect := scripted.AdaptCLI(func(request scripted.Request) scripted.Reply {
		if request.HasTool("advise") {
			requests = append(requests, request)
		}
		return scripted.Reply{}
	})
	for _, request := range env.model.Requests() {
		collect(request)
	}
	return requests
}

// listUpdates returns the update of each review so far.
func (env *testEnv) listUpdates() []string {
	var updates []string
	for _, request := range env.listAdvisorRequests() {
		if last := request.Last(); last.Role == chat.RoleUser {
			updates = append(updates, extractLatestUpdate(last))
		}
	}
	return updates
}

// extractLatestUpdate returns the update under review, without the earlier updates that message repeats as context.
func extractLatestUpdate(message chat.Message) string {
	text := message.Text()
	return text[max(0, strings.LastIndex(text, "<ward:update ")):]
}

// replyWithNoFindings is an advisor script that reports no findings.
func replyWithNoFindings(scripted.Request) scripted.Reply { return scripted.Say("Nothing to add.") }

// replyOnMatch returns an advisor script that returns replies in order if the update contains text, and no findings otherwise.
func replyOnMatch(text string, replies ...scripted.Reply) scripted.Script {
	return func(request scripted.Request) scripted.Reply {
		replyCount := 0
		for _, message := range slices.Backward(request.Messages) {
			if message.Role == chat.RoleAssistant {
				replyCount++
			}
			if message.Role == chat.RoleUser {
				if strings.Contains(extractLatestUpdate(message), text) && replyCount < len(replies) {
					return replies[replyCount]
				}
				break
			}
		}
		return replyWithNoFindings(request)
	}
}

func newAdviseCall(severity, note string) scripted.Reply {
	return scripted.Use("advise", args{"severity": severity, "note": note})
}

// blockUntil wraps script so that it responds only after release is closed.
func (env *testEnv) blockUntil(release <-chan struct{}, script scripted.Script) scripted.Script {
	return func(request scripted.Request) scripted.Reply {
		select {
		case <-release:
		case <-env.t.Context().Done():
		}
		return script(request)
	}
}
