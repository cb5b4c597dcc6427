package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	wardcluster "wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/kube"
)

const (
	// startTimeout limits the time from adding sessions to their first reviews, and drainTimeout the wait for the last steps.
	startTimeout, drainTimeout = time.Minute, 5 * time.Second
	// settleDuration lets the first status writes of new sessions finish.
	settleDuration = 2 * time.Second
	// Restore points are disabled, because they add load only to the hosts, which are separate machines in a real cluster.
	valuesTemplate = `
shared:
  models:
    main: {provider: openai, baseURL: "%s", model: scripted, apiKey: {secretRef: {name: model}}, teamBudget: {dailyTokens: 1000000000000}}
  advisors:
    security: {instructions: Look for flaws in security., model: main, namespaceSelector: &teams {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [payments, search]}]}}
    tests: {instructions: Look for missing tests., model: main, namespaceSelector: *teams}
    design: {instructions: Look for flaws in design., model: main, namespaceSelector: *teams}
teams:
  payments: &team
    developers: [{kind: Group, name: developers}]
    council: {review: {trigger: step}, restorePoints: {enabled: false}}
  search: *team
`
)

var teams = []string{"payments", "search"}

// stepFileContent is the file that a step writes, about 1 KB.
var stepFileContent = strings.Repeat("func total(items []Item) (sum int) {\n\tfor _, item := range items {\n\t\tsum += item.Price\n\t}\n\treturn sum\n}\n", 10)

// load is a cluster with managers, hosts and the sessions that have been started so far.
type load struct {
	cluster  *kube.Cluster
	model    *timedModel
	managers []*kube.Manager
	hosts    []*kube.Host
	agents   []*kube.Agent
}

// measurement is the result at one number of sessions.
type measurement struct {
	sessionCount, stepCount int
	// latencies run from a host being sent a step's end to the first request about that step reaching the model.
	latencies           harness.Timings
	calls, requestBytes int64
	rates               usage
}

func (l *load) startProcesses(ctx context.Context, modelURL string, hostCount int) error {
	if err := l.cluster.InstallChart(ctx, "install", fmt.Sprintf(valuesTemplate, modelURL)); err != nil {
		return err
	}
	if err := l.cluster.SetKey(ctx, wardcluster.DefaultNamespace, "model", "scripted", true); err != nil {
		return err
	}
	for i := range managerCount {
		manager, err := l.cluster.StartManager(ctx, fmt.Sprint("manager", i), fmt.Sprint("GOMEMLIMIT=", maxMemory)) // as in the chart
		if err != nil {
			return err
		}
		l.managers = append(l.managers, manager)
	}
	for i := range hostCount {
		user, err := l.cluster.AddUser(fmt.Sprint("user", i), "developers")
		if err != nil {
			return err
		}
		h, err := l.cluster.StartHost(ctx, user, nil, "-n", teams[i/managerCount%len(teams)], "--manager-url", "http://"+l.managers[i%managerCount].Link)
		if err != nil {
			return err
		}
		l.hosts = append(l.hosts, h)
	}
	return nil
}

// addSessions starts sessions until there are count, and returns once each new one has had a first step reviewed.
func (l *load) addSessions(ctx context.Context, count int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for i := len(l.agents); i < count; i++ {
		h := l.hosts[i%len(l.hosts)]
		agent, err := h.StartSession(ctx, h.Shared, "", "Add a discount to the cart.")
		if err == nil {
			err = l.sendStep(ctx, agent)
		}
		if err != nil {
			return err
		}
		l.agents = append(l.agents, agent)
	}
	return l.waitForModel(ctx)
}

func (l *load) sendStep(ctx context.Context, agent *kube.Agent) error {
	return agent.Step(ctx, l.model.startStepTimer()+"\n"+stepFileContent)
}

// measure sends steps round-robin for duration, on a fixed schedule, so that a slow response does not reduce the load.
func (l *load) measure(ctx context.Context, duration time.Duration) (m measurement, err error) {
	time.Sleep(settleDuration)
	l.model.drainResults()
	before, err := l.readUsage(ctx)
	if err != nil {
		return m, err
	}
	m.sessionCount, m.stepCount = len(l.agents), int(duration/stepInterval)*len(l.agents)
	interval := stepInterval / time.Duration(len(l.agents))
	group, sending := errgroup.WithContext(ctx)
	for i := 0; i < m.stepCount && sending.Err() == nil; i++ {
		time.Sleep(time.Until(before.time.Add(time.Duration(i) * interval)))
		group.Go(func() error { return l.sendStep(sending, l.agents[i%len(l.agents)]) })
	}
	if err := group.Wait(); err != nil {
		return m, err
	}
	draining, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	_ = l.waitForModel(draining) // the report shows the steps that never came
	after, err := l.readUsage(ctx)
	m.rates = after.computeRatesSince(before)
	m.latencies, m.calls, m.requestBytes = l.model.drainResults()
	return m, err
}

func (l *load) waitForModel(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) { return l.model.steps.AllStopped(), nil })
}

// saveProfile writes a CPU profile of the first manager over the next duration to file.
func (l *load) saveProfile(file string, duration time.Duration) error {
	profile, err := kube.Fetch(l.managers[0].Profiler, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", duration.Seconds()))
	return errors.Join(err, os.WriteFile(file, []byte(profile), 0o600))
}
