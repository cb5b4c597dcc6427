package agentcli

import (
	"context"
	"fmt"
	"os/exec"

	"golang.org/x/sync/semaphore"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

// maxConcurrentCalls bounds the programs that run at once, each of which takes hundreds of megabytes.
const maxConcurrentCalls = 4

// Logins runs the signed-in programs that the owner has allowed.
type Logins struct {
	home    home.Dir
	running *semaphore.Weighted
}

// NewLogins returns Logins that read consent from wardHome.
func NewLogins(wardHome home.Dir) *Logins {
	return &Logins{home: wardHome, running: semaphore.NewWeighted(maxConcurrentCalls)}
}

// Check returns an error if provider is not allowed, or its program is not installed. It runs nothing.
func (l *Logins) Check(provider string) error {
	if !v1alpha1.IsCLIProvider(provider) {
		return fmt.Errorf("unsupported provider %q: upgrade Ward", provider)
	}
	grants, err := consent.Read(l.home)
	if err != nil {
		return err
	}
	if !grants.AllowsProvider(provider) {
		return message.ProviderNotAllowed.New(provider).AsError()
	}
	if _, err := exec.LookPath(GetProgram(provider)); err != nil {
		return message.ProgramNotOnPath.New(GetProgram(provider)).AsError()
	}
	return nil
}

// NewClient returns a client of provider that checks consent at each call.
func (l *Logins) NewClient(provider, model string) chat.Client {
	return loginClient{logins: l, provider: provider, model: model}
}

type loginClient struct {
	logins          *Logins
	provider, model string
}

// Complete implements chat.Client.
func (c loginClient) Complete(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	if err := c.logins.running.Acquire(ctx, 1); err != nil {
		return chat.Reply{}, err
	}
	defer c.logins.running.Release(1)
	if err := c.logins.Check(c.provider); err != nil {
		return chat.Reply{}, &chat.Error{Kind: chat.NotConfigured, Message: err.Error()}
	}
	client, err := New(c.provider, c.model)
	if err != nil {
		return chat.Reply{}, &chat.Error{Kind: chat.NotConfigured, Message: err.Error()}
	}
	return client.Complete(ctx, request, started)
}
