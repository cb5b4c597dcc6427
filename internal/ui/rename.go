package ui

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
)

type renameArgs struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// renameAdvisor replaces an Advisor with a copy, since object names are immutable. The copy is suspended until every
// Workspace lists it like the original, so it never runs where the original was disabled.
func (b *Backend) renameAdvisor(ctx context.Context, args renameArgs) (bool, error) {
	var old v1alpha1.Advisor
	if err := b.api.Get(ctx, client.ObjectKey{Namespace: b.namespace, Name: args.From}, &old); err != nil {
		return false, err
	}
	if owner := findGitOpsOwner(&old); owner != "" {
		return false, newFailure(codeForbidden, "%s would bring the old name back: rename it at its source", owner)
	}
	if b.remote {
		return false, newFailure(codeForbidden, "other people's workspaces may name this advisor: use kubectl")
	}
	copied := &v1alpha1.Advisor{ObjectMeta: metav1.ObjectMeta{Namespace: b.namespace, Name: args.To, Labels: old.Labels}, Spec: old.Spec}
	copied.Spec.Suspend = true
	if err := b.api.Create(ctx, copied, fieldOwner); err != nil {
		return false, err
	}
	if err := b.editWorkspaceLists(ctx, args.From, change{Add: []any{args.To}}); err != nil {
		return false, err
	}
	// After a concurrent edit, the original is kept and the copy stays suspended.
	if err := b.deleteIfUnchanged(ctx, &old); err != nil {
		return false, err
	}
	if !old.Spec.Suspend {
		if _, err := b.editObject(ctx, editArgs{Ref{kindAdvisor, args.To}, []change{{Path: "suspend", Was: true}}}); err != nil {
			return false, err
		}
	}
	return true, b.editWorkspaceLists(ctx, args.From, change{Remove: []any{args.From}})
}

func (b *Backend) deleteIfUnchanged(ctx context.Context, old *v1alpha1.Advisor) error {
	var now v1alpha1.Advisor
	if err := b.api.Get(ctx, client.ObjectKeyFromObject(old), &now); err != nil {
		return client.IgnoreNotFound(err)
	}
	if now.Generation != old.Generation {
		return newFailure(codeConflict, "%s changed while it was being renamed", old.Name)
	}
	return b.api.Delete(ctx, &now)
}

// editWorkspaceLists applies c to each enable or disable list that contains advisor.
func (b *Backend) editWorkspaceLists(ctx context.Context, advisor string, c change) error {
	var workspaces v1alpha1.WorkspaceList
	if err := b.api.List(ctx, &workspaces, client.InNamespace(b.namespace)); err != nil {
		return err
	}
	for _, workspace := range workspaces.Items {
		for path, names := range map[string]v1alpha1.Names{"enable": workspace.Spec.Enable, "disable": workspace.Spec.Disable} {
			if !slices.Contains(names, advisor) {
				continue
			}
			c.Path = path
			if _, err := b.editObject(ctx, editArgs{Ref{kindWorkspace, workspace.Name}, []change{c}}); err != nil {
				return err
			}
		}
	}
	return nil
}
