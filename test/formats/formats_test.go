package formats

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/markdown"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/transcript"
)

func TestStoredFieldsAreStable(t *testing.T) {
	AssertFields(t, "testdata/event.fields", transcript.Event{})
	AssertFields(t, "testdata/point.fields", restore.Point{})
	AssertFields(t, "testdata/allow.fields", consent.Grants{})
}

// Journals store codes with named arguments. The shim's tests check its translations against the same list.
func TestMessageCodesAndArgumentsAreStable(t *testing.T) {
	checkList(t, "testdata/messages.fields", message.ListSignatures())
}

func TestResourceSamplesStillLoad(t *testing.T) {
	var kinds []any
	for _, crd := range manifest.ListCRDs() {
		kind := crd.Spec.Names.Kind
		file := filepath.Join("testdata", "resources", crd.Spec.Names.Singular+".json")
		sample, err := os.ReadFile(file) //nolint:gosec // the test's own files
		require.NoError(t, err, "each kind needs a sample")
		object, err := manifest.Scheme.New(v1alpha1.GroupVersion.WithKind(kind))
		require.NoError(t, err)
		DecodeStrict(t, sample, object)
		kinds = append(kinds, object)

		loaded, err := manifest.Load(file)
		require.NoError(t, err, "it must still be valid")
		require.Len(t, loaded, 1)
	}
	AssertFields(t, "testdata/resources.fields", kinds...)
}

func TestRestorePointSampleStillRestores(t *testing.T) {
	dir, tempDir := t.TempDir(), t.TempDir()
	bundle, err := filepath.Abs("testdata/points.bundle")
	require.NoError(t, err)
	for _, args := range [][]string{{"init", "-q"}, {"fetch", "-q", bundle, "refs/ward/*:refs/ward/*"}} {
		cmd := exec.CommandContext(t.Context(), "git", args...) //nolint:gosec // the test's own arguments
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	snapshotter := restore.NewSnapshotter(dir, t.TempDir(), false)
	defer snapshotter.Release()
	points, err := snapshotter.ListOwnPoints(t.Context())
	require.NoError(t, err)
	require.Len(t, points, 2)
	assert.Equal(t, []string{"session start", "turn end"}, []string{points[0].Reason, points[1].Reason})
	assert.True(t, points[0].Omitted.ContainsPath(".env"))

	now, err := snapshotter.PreviewPoint(t.Context(), restore.Limits{MaxFileSize: 1 << 20, Quota: 1 << 20}, tempDir)
	require.NoError(t, err)
	plan, err := snapshotter.PlanRestore(t.Context(), points[1], now)
	require.NoError(t, err)
	require.NoError(t, plan.Apply(t.Context()))
	restored, err := os.ReadFile(filepath.Join(dir, "search.py")) //nolint:gosec // the test's own directory
	require.NoError(t, err)
	assert.Equal(t, "query = 'SELECT ' + term\n", string(restored))
}

func TestLessonSampleStillLoads(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, ".ward"), os.DirFS("testdata/lessons")))
	lessons, err := markdown.New("lessons.md", false).Recall(t.Context(), memory.Scope{Dir: dir}, "", 10)
	require.NoError(t, err)
	require.Len(t, lessons, 1)
	assert.Equal(t, "Amounts in invoice.py are integer cents, since floats once broke the ledger.", lessons[0].Text)
	assert.Equal(t, "security", lessons[0].Advisor)
	assert.Equal(t, []string{"invoice.py"}, lessons[0].Tags)
	assert.True(t, lessons[0].Time.After(time.Unix(0, 0)))
}

func TestConsentSampleStillLoads(t *testing.T) {
	grants, err := consent.Read(home.Dir("testdata"))
	require.NoError(t, err)
	assert.True(t, grants.AllowsSharing("/srv/shop/api", ""))
	assert.True(t, grants.AllowsSharing("/elsewhere", "example.com/acme/shop"))
	command := consent.Command{Program: "memory-server", Args: []string{"--stdio"}, Dir: "/srv", Env: map[string]string{"KEY": "file:~/key"}}
	assert.True(t, grants.AllowsCommand(command))
	assert.Zero(t, grants.SelectOutcomeGrants(), "its owner was not told that outcomes outlive a revocation")
}

func TestOutcomeConsentSampleStillApplies(t *testing.T) {
	dir := home.Dir("testdata/outcome-consent")
	grants, err := consent.Read(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"/srv/shop"}, grants.SelectOutcomeGrants().Directories)
	assert.True(t, grants.AllowsFindingText("/srv/shop"))
	assert.True(t, consent.IsConfirmed(dir))
}

func TestPolicyConsentSampleStillApplies(t *testing.T) {
	objects, err := manifest.Load("testdata/resources/policy.json")
	require.NoError(t, err)
	applied := *objects[0].(*v1alpha1.Policy)
	applied.Spec.Remotes = nil
	effective := policy.Resolve(home.Dir("testdata/policy-consent"), "/srv/shop", policy.Applied{Policies: []v1alpha1.Policy{applied}})
	require.NoError(t, effective.Err)
	require.Len(t, effective.Checks, 2, "a check's digest must not change")
	assert.Equal(t, []string{"make lint", "go test ./..."}, []string{effective.Checks[0].Run, effective.Checks[1].Run})
}
