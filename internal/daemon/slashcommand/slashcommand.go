// Package slashcommand executes the /ward commands that users type in an agent's session.
package slashcommand

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/internal/slash"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// Agents replace a hook's output of more than 10,000 characters by a preview.
	maxOutputLines, maxOutputBytes = 90, 8000
	// apiTimeout bounds a change of the Session, including the wait for the host to create it.
	apiTimeout = 8 * time.Second

	usage = "the commands are " + slash.Synopsis
)

// Executor executes commands for the sessions of one host.
type Executor struct {
	Host *host.Host
	// API changes the Sessions in Namespace.
	API       client.Writer
	Namespace string
	// GetPointInfo returns the state of a directory's restore points, once its history is current.
	GetPointInfo func(ctx context.Context, dir string) hostapi.DirectoryPointInfo
}

// Execute runs one command. A command that fails has its error in the response.
func (e *Executor) Execute(ctx context.Context, request hostapi.SlashRequest) hostapi.SlashResponse {
	response, err := e.dispatch(ctx, request)
	if err != nil {
		response = hostapi.SlashResponse{Text: textutil.TruncateToLine(e.Host.Masker.MaskText(err.Error()), 600), Failed: true}
	}
	response.Text = textutil.LimitLines("Ward: "+strings.TrimSpace(response.Text), maxOutputLines, maxOutputBytes, "%d more lines are omitted.")
	return response
}

func (e *Executor) dispatch(ctx context.Context, request hostapi.SlashRequest) (response hostapi.SlashResponse, err error) {
	subcommand, args := slash.ParseInput(request.Input)
	name := home.BuildSessionName(e.Host.Name, request.Session.Agent, request.Session.ID)
	details, err := e.Host.GetSessionDetails(name)
	if subcommand == slash.Line {
		return hostapi.SlashResponse{Text: formatLine(details, err == nil, e.Host.IsEnabled())}, nil
	}
	if err != nil { // the command is the session's first prompt
		if _, err = e.Host.Ingest(hostapi.Batch{Session: request.Session}); err == nil {
			details, err = e.Host.GetSessionDetails(name)
		}
	}
	switch {
	case err != nil:
	case subcommand == slash.Undo:
		return e.undoChanges(ctx, details, args)
	case subcommand == slash.Decline:
		response.Text, err = e.declineFindings(details, args)
	case !slices.Contains([]string{slash.Status, slash.Findings, slash.Off, slash.On, slash.Help}, subcommand):
		err = fmt.Errorf("unknown command %.40q: %s", subcommand, usage)
	case len(args) > 0:
		err = fmt.Errorf("%s takes no argument, but got %.40q", subcommand, args[0])
	case subcommand == slash.Status:
		response.Text = formatStatus(details, e.Host.IsEnabled())
	case subcommand == slash.Findings:
		response.Text = formatFindings(details)
	case subcommand == slash.Help:
		response.Text = usage
	default:
		response.Text, err = e.setPaused(ctx, details, subcommand == slash.Off)
	}
	return response, err
}

func (e *Executor) declineFindings(details hostapi.SessionDetails, ids []string) (string, error) {
	if len(ids) == 0 {
		return "", errors.New("decline needs the id of a finding, such as f1: the command findings lists them")
	}
	if err := e.Host.Decline(hostapi.DeclineRequest{Session: details.Name, Findings: ids}); err != nil {
		return "", fmt.Errorf("nothing was declined: %w", err)
	}
	return "declined " + strings.Join(ids, ", ") + " for the rest of this session.", nil
}

// setPaused pauses or resumes all advisors through the Session's spec, as `ward pause` and `ward resume` do.
func (e *Executor) setPaused(ctx context.Context, details hostapi.SessionDetails, isPaused bool) (string, error) {
	if details.Unshared { // any request would disclose the session's name to the cluster
		return "", errors.New("this session is not shared with the cluster, so it has no advisors: see `ward allow`")
	}
	patch, text := fmt.Sprintf(`{"spec":{"paused":null,"resume":%q}}`, time.Now().UTC().Format(time.RFC3339Nano)), "this session's advisors are on, and catch up on what they missed."
	if isPaused {
		patch, text = fmt.Sprintf(`{"spec":{"paused":[%q]}}`, placement.Everyone), "this session's advisors are paused. Rules, checks and restore points still apply."
		text += hostapi.DescribeRequiredAdvisors(details.Advisors)
	}
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	session := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: details.Name}}
	if err := retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Steps: 50}, apierrors.IsNotFound, func() error {
		return e.API.Patch(ctx, session, client.RawPatch(types.MergePatchType, []byte(patch)))
	}); err != nil {
		return "", fmt.Errorf("the advisors are unchanged: %w", err)
	}
	// The reconciler does the same a moment later, which could be after the user's next prompt.
	return text, e.Host.ApplyRequests(details.Name, session.Spec)
}
