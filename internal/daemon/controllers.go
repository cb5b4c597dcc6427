package daemon

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"wardcouncil.io/ward/api/v1alpha1"
	hostcontrollers "wardcouncil.io/ward/controllers/host"
	managercontrollers "wardcouncil.io/ward/controllers/manager"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/memory/library"
	"wardcouncil.io/ward/internal/review"
)

// hostControllerOptions are the settings of a host's controllers that depend on where the API runs.
type hostControllerOptions struct {
	connection hostcontrollers.Connection
	configure  func(host.Config)
	onPublish  func(session string, err error)
}

// addHostControllers registers the reconcilers of controllers/host, each with the parts of h that it uses.
func addHostControllers(mgr ctrl.Manager, h *host.Host, options hostControllerOptions) error {
	connection := options.connection
	return errors.Join(
		(&hostcontrollers.ConfigReconciler{Connection: connection, Configure: options.configure}).SetupWithManager(mgr),
		(&hostcontrollers.SessionPublisher{Connection: connection, Host: h, OnPublish: options.onPublish}).SetupWithManager(mgr),
		(&hostcontrollers.MemoryEngineReconciler{Connection: connection, Host: h, Engines: &h.Engines}).SetupWithManager(mgr),
		(&hostcontrollers.LessonReconciler{Connection: connection, Host: h, Engines: &h.Engines}).SetupWithManager(mgr),
		(&hostcontrollers.WorkspaceReconciler{Connection: connection, Host: h, Points: h.Points, MaskText: h.Masker.MaskText, Log: h.Log}).SetupWithManager(mgr),
	)
}

// addManagerControllers registers the reconcilers of controllers/manager that run in both modes.
func addManagerControllers(mgr ctrl.Manager, models *managercontrollers.ModelReconciler, pool *review.Pool, shared *library.Library, hosts managercontrollers.Hosts) error {
	pool.SharedMemory, models.Client = shared, mgr.GetClient()
	_, isInProcess := hosts.(inProcessHost)
	return errors.Join(
		(&managercontrollers.MemoryEngineReconciler{Client: mgr.GetClient(), Engines: &shared.Engines}).SetupWithManager(mgr),
		(&managercontrollers.LessonReconciler{Client: mgr.GetClient(), Engines: &shared.Engines}).SetupWithManager(mgr),
		models.SetupWithManager(mgr),
		(&managercontrollers.AdvisorReconciler{Client: mgr.GetClient(), Shared: models.Shared}).SetupWithManager(mgr),
		(&managercontrollers.PolicyReconciler{Client: mgr.GetClient(), Shared: models.Shared}).SetupWithManager(mgr),
		(&managercontrollers.SkillReconciler{Client: mgr.GetClient(), Shared: models.Shared}).SetupWithManager(mgr),
		(&managercontrollers.SessionReconciler{Client: mgr.GetClient(), Hosts: hosts, Pool: pool, IsCluster: !isInProcess, Shared: models.Shared}).SetupWithManager(mgr),
	)
}

// inProcessHost links the manager to the host in its own process.
type inProcessHost struct{ host *host.Host }

func (o inProcessHost) FindHost(session *v1alpha1.Session) (link.Host, bool) {
	return o.host.Reviews, session.Namespace == localNamespace && session.Spec.Host == o.host.Name
}
