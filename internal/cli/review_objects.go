package cli

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/policy"
)

// listReviewObjects returns the running Ward's objects that configure a review.
func listReviewObjects(ctx context.Context, app *app) (objects []client.Object, err error) {
	api, err := app.newAPIClient()
	if err != nil {
		return nil, err
	}
	for _, list := range []client.ObjectList{
		&v1alpha1.CouncilList{}, &v1alpha1.AdvisorList{}, &v1alpha1.ModelList{}, &v1alpha1.SkillList{}, &v1alpha1.PolicyList{}, &v1alpha1.WorkspaceList{},
	} {
		if err := api.List(ctx, list, client.InNamespace(getHomeNamespace())); err != nil {
			return nil, err
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error { objects = append(objects, item.(client.Object)); return nil }); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// addProjectObjects returns objects with a Council, and with the repository's Advisors, Skills and Policies whose names
// are not yet taken.
//
// Those are of the allowed version. If that is the branch's own, the merge base's take precedence: CI allows whatever it
// has checked out, and a pull request must not weaken its own review.
func addProjectObjects(objects []client.Object, wardHome home.Dir, project policy.Project, baseFiles map[string]string) (_ []client.Object, council *v1alpha1.Council, err error) {
	if councils := filterObjects[*v1alpha1.Council](objects); len(councils) > 0 {
		council = councils[0]
	} else {
		council = &v1alpha1.Council{Spec: manifest.GetDefaultCouncil()}
		council.Namespace = "default"
		if len(objects) > 0 {
			council.Namespace = objects[0].GetNamespace()
		}
		objects = append(objects, council)
	}
	grants, err := new(consent.Cache).Read(wardHome)
	grant := grants.FindProject(project.Repository)
	if grant == nil {
		return objects, council, err
	}
	versions := []map[string]string{grant.Files}
	if project.State == policy.ProjectAllowed && !maps.Equal(baseFiles, grant.Files) {
		versions = slices.Insert(versions, 0, baseFiles)
	}
	for index, files := range versions {
		resources, err := manifest.Parse(files)
		if err != nil && index == len(versions)-1 { // a branch may repair the base's invalid documents
			return nil, nil, fmt.Errorf("read the allowed version of %s: %w", policy.Directory, err)
		}
		for _, resource := range resources {
			isTaken := slices.ContainsFunc(objects, func(object client.Object) bool {
				return reflect.TypeOf(object) == reflect.TypeOf(resource.Object) && object.GetName() == resource.Object.GetName()
			})
			if !isTaken && isPermittedInProject(resource.Object, &council.Spec) {
				resource.Object.SetNamespace(council.Namespace)
				objects = append(objects, resource.Object)
			}
		}
	}
	return objects, council, nil
}

// isPermittedInProject is false for a kind that decides where code is sent, such as a Model.
func isPermittedInProject(object client.Object, council *v1alpha1.CouncilSpec) bool {
	switch object.(type) {
	case *v1alpha1.Advisor:
		return council.PermitsProjectAdvisors(false)
	case *v1alpha1.Skill, *v1alpha1.Policy:
		return true
	}
	return false
}

// filterObjects returns the objects of type T.
func filterObjects[T client.Object](objects []client.Object) (matching []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			matching = append(matching, typed)
		}
	}
	return matching
}
