package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/placement"
)

// probeTimeout includes the time that a local model needs to load.
const probeTimeout = time.Minute

const overLimitFix = "raise the Council's spec.maxAdvisors or the Advisor's spec.priority, or suspend another Advisor"

var fixesByErrorKind = map[chat.ErrorKind]string{
	chat.Transient:       "check spec.baseURL, and that the server is up",
	chat.RateLimited:     "wait a moment, and run `ward doctor` again",
	chat.Quota:           "add credit to the account, or use another Model",
	chat.NotConfigured:   "supply what the error names; for an environment variable, run `ward init --save-env NAME` and `ward restart` in a shell that sets it",
	chat.Refused:         "check the provider's content filter, or use another Model",
	chat.PromptTruncated: "give the model a larger context window on its server",
	chat.Overflow:        "give the model a larger context window on its server",
}

// checkResources checks the Council, Models, Advisors, Policies, Skills and MemoryEngines.
func checkResources(ctx context.Context, app *app, dir home.Dir, isHookAgentConnected bool) []checkResult {
	objects := map[string][]resourceSummary{}
	for _, kind := range []string{"council", "model", "advisor", "policy", "skill", "memoryengine", "workspace"} {
		var err error
		if objects[kind], err = app.listObjects(ctx, getHomeNamespace(), kind); err != nil {
			return []checkResult{{"api", resultFault, err.Error(), "check that the server in " + dir.Kubeconfig() + " is up, and lets you list each " + kind}}
		}
	}
	checks := make([]checkResult, len(objects["model"]))
	var probes sync.WaitGroup
	for i, model := range objects["model"] {
		probes.Go(func() { checks[i] = checkModel(ctx, dir, model) })
	}
	probes.Wait()

	var council resourceSummary
	if len(objects["council"]) > 0 {
		council = objects["council"][0]
	}
	if on := council.Spec.Enabled; on != nil && !*on {
		checks = append(checks, checkResult{"council/default", resultNote, "the Council is disabled", "set spec.enabled to true"})
	}
	if len(objects["advisor"]) == 0 {
		checks = append(checks, checkResult{"advisor", resultNote, "none is configured, so only rules, checks, restore points and a repository's own Advisors are active", "pick one from `ward presets`, and `ward add` it"})
	}
	for _, advisor := range objects["advisor"] {
		needsOwnModel := isHookAgentConnected && !advisor.isShared && isRelayedModel(cmp.Or(advisor.Spec.Model, council.Spec.DefaultModel), objects["model"])
		checks = append(checks, checkAdvisor(advisor, needsOwnModel))
	}
	for _, policy := range objects["policy"] {
		checks = append(checks, checkReady("policy", policy, "fix the error, then `ward apply` it"))
	}
	for _, skill := range objects["skill"] {
		checks = append(checks, checkReady("skill", skill, "fix the error, then `ward apply` it"))
	}
	hostName, _ := dir.EnsureHostName() // on error, no Workspace matches
	own := slices.DeleteFunc(objects["workspace"], func(w resourceSummary) bool { return w.Spec.Host != hostName })
	return slices.Concat(checks, checkOverLimit(objects["advisor"], own), checkEngines(objects["memoryengine"], own))
}

// checkOverLimit reports the advisors that maxAdvisors excludes from the working directory and whose own status does not
// say so, such as a repository's.
func checkOverLimit(advisors, workspaces []resourceSummary) (checks []checkResult) {
	workingDirectory, _ := resolveDirectory(".") // on error, no Workspace matches
	index := slices.IndexFunc(workspaces, func(w resourceSummary) bool { return w.Spec.Path == workingDirectory })
	if index < 0 {
		return nil
	}
	for _, name := range placement.ListOverLimit(workspaces[index].Status.Advisors) {
		isReported := func(a resourceSummary) bool {
			return a.Metadata.Name == name && a.getReadyCondition().Reason == v1alpha1.ReasonOverLimit
		}
		if !slices.ContainsFunc(advisors, isReported) {
			checks = append(checks, checkResult{"advisor/" + name, resultNote, "does not run here: it is " + placement.OverLimit, overLimitFix})
		}
	}
	return checks
}

// checkAdvisor checks advisor. needsOwnModel is true if a connected agent cannot relay its model calls.
func checkAdvisor(advisor resourceSummary, needsOwnModel bool) checkResult {
	c := checkReady("advisor", advisor, "fix the error, then `ward apply` it, or `ward resume` a halted session")
	if c.Result == resultOK && advisor.getReadyCondition().Reason == v1alpha1.ReasonOverLimit {
		c.Result, c.Fix = resultNote, overLimitFix
	} else if c.Result == resultOK && needsOwnModel {
		c.Result, c.Detail = resultFault, "uses the session's own model, which only DSH and pi support, so other agents' sessions are not reviewed"
		c.Fix = "run `ward init`, or name another Model in its spec.model or in the Council's spec.defaultModel"
	} else if c.Result == resultOK && v1alpha1.AdvisorState(advisor.getReadyCondition().Reason).IsPersistentError() {
		c.Result = resultNote
		c.Fix = "fix the error, then run `ward resume` for a live session; an ended session's error clears with the next session"
	}
	return c
}

func isRelayedModel(name string, models []resourceSummary) bool {
	return name == "" || slices.ContainsFunc(models, func(m resourceSummary) bool {
		return m.Metadata.Name == name && m.Spec.Provider == string(v1alpha1.ProviderAgent)
	})
}

// checkReady derives a result from the Ready condition of o.
func checkReady(kind string, o resourceSummary, fix string) checkResult {
	c := checkResult{Name: kind + "/" + o.Metadata.Name, Result: resultOK, Detail: o.getReadyCondition().Message}
	switch {
	case o.Spec.Suspend:
		c.Result, c.Detail = resultNote, "suspended"
	case o.getReadyCondition().Status != metav1.ConditionTrue:
		if c.Result, c.Fix = resultFault, fix; o.isShared {
			c.Fix = "it is shared from the manager's namespace: contact the cluster's administrator"
		}
	}
	return c
}

// checkEngines takes the health of local engines from the working directory's Workspace, and of others from their own status.
func checkEngines(engines, workspaces []resourceSummary) []checkResult {
	health := map[string]v1alpha1.EngineHealth{}
	for _, engine := range engines {
		health[engine.Metadata.Name] = v1alpha1.EngineHealth{State: engine.Status.State, Message: engine.getReadyCondition().Message}
	}
	workingDirectory, _ := resolveDirectory(".") // on error, no Workspace matches
	for _, workspace := range workspaces {
		for _, engine := range workspace.Status.Engines {
			if workspace.Spec.Path == workingDirectory {
				health[engine.Name] = engine
			}
		}
	}
	var checks []checkResult
	for _, name := range slices.Sorted(maps.Keys(health)) {
		c := checkResult{Name: "memoryengine/" + name, Result: resultFault, Detail: cmp.Or(health[name].Message, string(health[name].State))}
		switch health[name].State {
		case v1alpha1.EngineAvailable:
			c.Result = resultOK
		case v1alpha1.EngineNeedsSetup:
			c.Fix = "supply what the error names, then run `ward doctor` again"
		case v1alpha1.EngineNotInstalled:
			c.Fix = "install its program, on the PATH that `ward up` has"
		case v1alpha1.EngineUnavailable:
			c.Fix = "start its server, or correct its spec: see `ward get memoryengine " + name + " -o yaml`"
		default:
			c.Result = resultNote
		}
		checks = append(checks, c)
	}
	return checks
}

func checkModel(ctx context.Context, dir home.Dir, model resourceSummary) checkResult {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var probe hostapi.ProbeResponse
	err := hostapi.NewClient(dir).Call(ctx, hostapi.RouteProbe, hostapi.ProbeRequest{Model: model.Metadata.Name}, &probe)
	c := checkResult{Name: "model/" + model.Metadata.Name, Result: resultFault}
	switch {
	case ctx.Err() != nil:
		c.Detail, c.Fix = fmt.Sprintf("no reply within %s", probeTimeout), fixesByErrorKind[chat.Transient]
	case err != nil:
		c.Detail, c.Fix = err.Error(), "correct its spec"
	case probe.Skipped != "":
		if c = checkReady("model", model, "fix the error"); c.Result == resultOK {
			c.Result, c.Detail = resultNote, "not called, since "+probe.Skipped+"; its status says: "+c.Detail
		}
	case probe.Failure != nil:
		c.Detail, c.Fix = probe.Failure.Message, cmp.Or(fixesByErrorKind[probe.Failure.Kind], "check the key, spec.model and spec.baseURL")
	case probe.CallsTools && model.getReadyCondition().Reason == v1alpha1.ReasonPricesMissing:
		c.Detail, c.Fix = model.getReadyCondition().Message, "set spec.prices"
	case probe.CallsTools:
		c.Result, c.Detail = resultOK, "responds and calls tools"
	case probe.Truncated:
		c.Detail, c.Fix = "reached the output token limit before it called a tool", "lower spec.reasoningEffort, or raise spec.maxOutputTokens"
	default:
		c.Detail, c.Fix = "responds, but did not call the tool in the request, so it cannot submit findings", "use a model that calls tools, or enable tool calling in its server"
	}
	return c
}
