package model

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// keyCommandFixture is a key command that appends a line to a file at each run. Its script sees the run count as $count.
type keyCommandFixture struct {
	t         *testing.T
	keys      Keys
	source    v1alpha1.KeySource
	countFile string
}

func newKeyCommandFixture(t *testing.T, script string) *keyCommandFixture {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	countFile := filepath.Join(t.TempDir(), "runs")
	return &keyCommandFixture{
		t: t, keys: Keys{Commands: NewKeyCommands(home.Dir(t.TempDir()))}, countFile: countFile,
		source: v1alpha1.KeySource{Command: []string{"sh", "-c", `echo >>"$0"; count=$(($(wc -l <"$0"))); ` + script, countFile}},
	}
}

func (f *keyCommandFixture) setGrants(commands ...consent.Command) {
	require.NoError(f.t, consent.Update(f.keys.Commands.home, func(grants *consent.Grants) error {
		grants.Commands = commands
		return nil
	}))
}

func (f *keyCommandFixture) allow() *keyCommandFixture {
	f.setGrants(BuildKeyCommand(f.source.Command))
	return f
}

func (f *keyCommandFixture) resolve() (string, error) {
	return f.keys.Resolve(f.t.Context(), "default", f.source)
}

func (f *keyCommandFixture) countRuns() int {
	data, _ := os.ReadFile(f.countFile)
	return len(data)
}

func TestKeyCommandNeedsConsent(t *testing.T) {
	f := newKeyCommandFixture(t, "echo token-$count")
	_, err := f.resolve()
	require.ErrorContains(t, err, "ward allow command -- sh -c")
	require.NoError(t, f.allow().keys.CheckCredentials(t.Context(), "default", v1alpha1.ModelSpec{APIKey: &f.source}))
	assert.Zero(t, f.countRuns())

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			key, err := f.resolve()
			assert.NoError(t, err)
			assert.Equal(t, "token-1", key)
		})
	}
	callers.Wait()

	f.setGrants()
	_, err = f.resolve()
	require.ErrorContains(t, err, "not allowed", "a cached key must not outlive consent")
}

func TestKeyCommandIsRefusedInCluster(t *testing.T) {
	f := newKeyCommandFixture(t, "echo token").allow()
	f.keys.Secrets = struct{ SecretReader }{}
	_, err := f.resolve()
	require.ErrorContains(t, err, "do not work in a cluster")
	assert.Zero(t, f.countRuns())
}

func TestKeyCommandErrors(t *testing.T) {
	for script, expected := range map[string]string{
		"echo made-up; echo 'sign in first, made-up' >&2; exit 3": "(exit status 3): run it in a terminal",
		"set -x; T=made-up; false":                                "(exit status 1): run it in a terminal",
		"true":                                                    "is empty",
		"echo made-up; echo second":                               "several lines",
		"yes made-up | head -c 1000000":                           "exceeds 16384 bytes",
	} {
		f := newKeyCommandFixture(t, script).allow()
		for range 2 {
			_, err := f.resolve()
			require.ErrorContains(t, err, expected)
			assert.NotContains(t, err.Error(), "made-up")
		}
		require.ErrorContains(t, f.keys.CheckCredentials(t.Context(), "default", v1alpha1.ModelSpec{APIKey: &f.source}), expected)
		assert.Equal(t, 1, f.countRuns())

		f.keys.Commands.now = func() time.Time { return time.Now().Add(keyCommandErrorTTL) }
		_, _ = f.resolve()
		assert.Equal(t, 2, f.countRuns())
	}
}

func TestKeyCommandTimesOut(t *testing.T) {
	f := newKeyCommandFixture(t, "sleep 600").allow()
	f.keys.Commands.timeout = 50 * time.Millisecond
	_, err := f.resolve()
	require.ErrorContains(t, err, "timed out after 50ms")
}

func TestConnectionRefreshesRejectedKey(t *testing.T) {
	for name, test := range map[string]struct {
		script           string
		expectedRequests int
		isAccepted       bool
	}{
		"expired":        {"echo token-$count", 2, true},
		"unchanged":      {"echo token-1", 1, false},
		"never accepted": {"echo other-$count", 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKeyCommandFixture(t, test.script).allow()
			server := scripted.Start(t, func(request scripted.Request) scripted.Reply {
				if request.Header.Get("Authorization") != "Bearer token-2" {
					return scripted.Reply{Status: http.StatusUnauthorized}
				}
				return scripted.Say("accepted")
			})
			spec := v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, Model: "scripted", BaseURL: server.URL, APIKey: &f.source}
			request := chat.Request{MaxTokens: 100, Messages: []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: "hello"}}}}}
			_, err := NewConnection(f.keys, "default", spec).Complete(t.Context(), request, nil)
			assert.Equal(t, test.isAccepted, err == nil, err)
			assert.Len(t, server.Requests(), test.expectedRequests)
		})
	}
}

func TestResolveCredentialsHeaders(t *testing.T) {
	var observed []string
	keys := Keys{}.WithObserver(func(secret string) { observed = append(observed, secret) })
	spec := v1alpha1.ModelSpec{Headers: []v1alpha1.Header{
		{Name: "X-Team", Value: "card payments"},
		{Name: "X-Gateway-Key", ValueFrom: new(writeKeyFile(t, "\ufefffirst-secret\r\n"))},
		{Name: "Authorization", ValueFrom: new(writeKeyFile(t, `"Bearer second-secret"`+"\n"))},
	}}
	credentials, err := keys.ResolveCredentials(t.Context(), "default", spec)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"X-Team": "card payments", "X-Gateway-Key": "first-secret", "Authorization": "Bearer second-secret"}, credentials.Headers)
	assert.Equal(t, []string{"first-secret", "second-secret"}, credentials.Secrets)
	assert.Equal(t, credentials.Secrets, observed)

	spec.Headers[1].ValueFrom = new(writeKeyFile(t, strings.Repeat("line\n", 2)))
	require.ErrorContains(t, keys.CheckCredentials(t.Context(), "default", spec), "header X-Gateway-Key: key file")
}
