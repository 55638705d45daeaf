package io.phaseloop.internal.pool;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows the jobs of every pool while it is attached. With none attached, a job pays for one test
 * of a field. The methods are called on the job's thread, and must neither throw nor call users'
 * code. Each {@link #begin} gets its {@link #end}, even if the probe is detached in between.
 */
public abstract class JobProbe {
  private static final List<JobProbe> ATTACHED = new ArrayList<>();

  /** Null while none is attached. Written under the lock of the list. */
  private static volatile JobProbe @Nullable [] following;

  protected JobProbe() {}

  /** Takes effect with the next job to begin. Any thread. */
  public final void attach() {
    synchronized (ATTACHED) {
      ATTACHED.add(this);
      publish();
    }
  }

  /** The probe may still hear of a job that is just beginning. Any thread. */
  public final void detach() {
    synchronized (ATTACHED) {
      ATTACHED.remove(this);
      publish();
    }
  }

  /** The lane is the public object that stands for the job's crew. */
  protected abstract void begin(@Nullable Object lane, Job job);

  protected abstract void end();

  static void run(Crew crew, Job job) {
    JobProbe[] probes = following;
    if (probes == null) {
      job.work();
      return;
    }
    for (JobProbe probe : probes) {
      probe.begin(crew.front, job);
    }
    job.work();
    for (JobProbe probe : probes) {
      probe.end();
    }
  }

  private static void publish() {
    following = ATTACHED.isEmpty() ? null : ATTACHED.toArray(new JobProbe[0]);
  }
}
