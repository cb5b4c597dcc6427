package host

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/host"
)

func TestWorkspaceStatusReportsGitErrorAndKeepsRemote(t *testing.T) {
	previous := &v1alpha1.GitState{Remote: "github.com/acme/shop"}
	workspace := &v1alpha1.Workspace{Status: v1alpha1.WorkspaceStatus{Git: previous}}
	status := computeWorkspaceStatus(workspace, host.Config{}, directoryState{opened: true, gitErr: errors.New("bad config line 3")})
	assert.Equal(t, previous, status.Git)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	assert.Equal(t, "GitUnavailable", ready.Reason)
	assert.Contains(t, ready.Message, "bad config line 3")
}
