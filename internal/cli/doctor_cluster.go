package cli

import (
	"context"
	"fmt"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
)

// checkCluster checks that sessions reach a cluster's advisors, which their own status cannot show. It returns nil
// for an embedded daemon.
func checkCluster(ctx context.Context, dir home.Dir, sessions []hostapi.SessionDetails) []checkResult {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var commonDirectory hostapi.ClusterStatus
	if err := hostapi.NewClient(dir).Call(ctx, hostapi.RouteCluster, nil, &commonDirectory); err != nil || !commonDirectory.Remote {
		return nil // an error means that the daemon stopped after it listed sessions
	}
	checks := []checkResult{{Name: "cluster", Result: resultOK, Detail: "linked to a manager, for namespace " + getHomeNamespace()}}
	if commonDirectory.Error != "" {
		checks[0] = checkResult{"cluster", resultFault, commonDirectory.Error, "fix the error, or contact the cluster's administrator: reviews catch up afterwards"}
	}
	for _, details := range sessions {
		waitingIndex := slices.IndexFunc(details.Advisors, func(a v1alpha1.AdvisorProgress) bool { return a.State == v1alpha1.AdvisorWaiting })
		if waitingIndex >= 0 && commonDirectory.Error == "" && !details.Unshared && details.Phase != v1alpha1.PhaseEnded {
			checks = append(checks, checkResult{"cluster", resultFault, fmt.Sprintf("%s waits: %s", details.Name, details.Advisors[waitingIndex].Message), "contact the namespace's administrator"})
		}
	}
	if workingDirectory, err := resolveDirectory("."); err == nil && checkDirectoryShared(dir, workingDirectory) != nil {
		checks = append(checks, checkResult{"sharing", resultNote, "this directory is not shared, so its sessions get only rules and restore points", "`ward allow folder .` shares it"})
	} else if grants, readErr := consent.Read(dir); err == nil && readErr == nil && !host.IsDirectoryShared(grants.SelectOutcomeGrants(), workingDirectory) {
		checks = append(checks, checkResult{"sharing", resultNote, "this directory is shared without its outcomes, so your team's stats and audit records omit it", "`ward allow` lists the entries to grant again"})
	}
	return checks
}
