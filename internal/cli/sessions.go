package cli

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
)

func addSessionFlag(flags *pflag.FlagSet, session *string) {
	flags.StringVarP(session, "session", "s", "", "the Session's name (default: the latest in this directory)")
}

// findSession returns the named session, or else the one most recently active in the current directory or above it.
func (a *app) findSession(ctx context.Context, name string) (details hostapi.SessionDetails, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ward, err := a.newHostClient()
	if err != nil {
		return details, err
	}
	if name == "" {
		if name, err = findLatestSessionName(ctx, ward); err != nil {
			return details, err
		}
	}
	if err := ward.Call(ctx, hostapi.RouteSessions+"/"+url.PathEscape(name), nil, &details); err != nil {
		return details, fmt.Errorf("%s: %w", name, err)
	}
	return details, nil
}

func findLatestSessionName(ctx context.Context, ward *hostapi.Client) (string, error) {
	workingDirectory, err := resolveDirectory(".")
	if err != nil {
		return "", err
	}
	var sessions []hostapi.SessionDetails
	if err := ward.Call(ctx, hostapi.RouteSessions, nil, &sessions); err != nil {
		return "", err
	}
	for _, details := range sessions {
		if details.Dir != "" && strings.HasPrefix(workingDirectory+"/", details.Dir+"/") {
			return details.Name, nil
		}
	}
	return "", fmt.Errorf("no session has worked in %s: name one from `ward get sessions` with --session", workingDirectory)
}

// editSession changes a Session's spec, as kubectl patch would.
func editSession(ctx context.Context, app *app, details hostapi.SessionDetails, edit func(*v1alpha1.SessionSpec)) error {
	if details.Unshared { // any request would disclose the session's name to the cluster
		return fmt.Errorf("%s is not shared with the cluster, so it has no advisors: see `ward allow`", details.Name)
	}
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var session v1alpha1.Session
		if err := api.Get(ctx, client.ObjectKey{Namespace: getHomeNamespace(), Name: details.Name}, &session); err != nil {
			return err
		}
		before := session.DeepCopy()
		edit(&session.Spec)
		return api.Patch(ctx, &session, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// mergeSorted returns the sorted union of set and names.
func mergeSorted(set []string, names ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, names))))
}
