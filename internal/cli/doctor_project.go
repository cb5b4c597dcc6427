package cli

import (
	"context"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/policy"
)

// checkProject reports on the policy of the working directory. It works while Ward is not running.
func checkProject(ctx context.Context, app *app) (checks []checkResult) {
	effective, err := app.resolvePolicy(ctx, ".")
	if err != nil {
		return []checkResult{{"project", resultNote, "not checked: " + err.Error(), ""}}
	}
	if effective.Err != nil {
		for line := range strings.Lines(effective.Err.Error()) {
			checks = append(checks, checkResult{"project", resultFault, strings.TrimSpace(line), "correct it; after an edit in .ward, run `ward allow project`"})
		}
	}
	const allowFix = "read the files, and run `ward allow project`"
	switch project := effective.Project; {
	case project.Err != nil:
	case project.State == policy.ProjectPending:
		checks = append(checks, checkResult{"project", resultNote, "the files in .ward are not allowed yet, so only their protectedPaths apply", allowFix})
	case project.State == policy.ProjectChanged:
		checks = append(checks, checkResult{"project", resultNote, "the files in .ward have changed, and the version that you allowed still applies", allowFix})
	case project.State == policy.ProjectAllowed:
		checks = append(checks, checkResult{"project", resultOK, "the files in .ward are allowed", ""})
	}
	for _, check := range effective.PendingChecks {
		if name := check.Source.Policy; check.Source.File == "" {
			checks = append(checks, checkResult{"policy/" + name, resultNote, "check " + check.Name + " is not allowed, so it does not run", "run `ward allow policy " + name + "`"})
		}
	}
	return append(checks, checkProjectAdvisors(ctx, app, effective.Advisors)...)
}

// checkProjectAdvisors reports each of a repository's allowed Advisors that cannot review. runChecks reports an API that fails.
func checkProjectAdvisors(ctx context.Context, app *app, advisors []v1alpha1.ProjectAdvisor) (checks []checkResult) {
	api, err := app.newAPIClient()
	if len(advisors) == 0 || err != nil {
		return nil
	}
	namespace := getHomeNamespace()
	council, err := controllers.GetCouncilSpec(ctx, api, namespace)
	applied, _, listErr := listTeamObjects(ctx, api)
	if err != nil || listErr != nil {
		return nil
	}
	var cluster hostapi.ClusterStatus
	if hostClient, err := app.newHostClient(); err != nil || hostClient.Call(ctx, hostapi.RouteCluster, nil, &cluster) != nil {
		return nil
	}
	for _, advisor := range advisors {
		c := checkResult{Name: "project/" + advisor.Name, Result: resultNote}
		switch model := advisor.Spec.Model; {
		case !council.PermitsProjectAdvisors(cluster.Remote):
			c.Detail, c.Fix = "the Council does not permit a repository's Advisors", "set the Council's spec.projectAdvisors to true"
		case slices.ContainsFunc(applied, func(a v1alpha1.Advisor) bool { return a.Name == advisor.Name }):
			c.Detail, c.Fix = "an Advisor in the API has the same name, and takes precedence wherever it applies", "rename one of them"
		case model != "" && isModelMissing(ctx, api, model):
			c.Result, c.Detail, c.Fix = resultFault, "Model "+model+" does not exist", "apply a Model of that name, or remove spec.model to use the Council's defaultModel"
		case model == "" && council.DefaultModel == "":
			c.Detail, c.Fix = "uses the session's own model, which only DSH and pi support", "run `ward init`, or set the Council's spec.defaultModel"
		default:
			continue
		}
		checks = append(checks, c)
	}
	return checks
}
