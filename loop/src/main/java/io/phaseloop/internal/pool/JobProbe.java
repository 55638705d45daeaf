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

  /** {@code lane} is the job's public {@code Lane}, or null if its threads have none. */
  protected abstract void begin(@Nullable Object lane, Job job);

  protected abstract void end();

  static void run(LaneThreads laneThreads, Job job) {
    JobProbe[] probes = following;
    if (probes == null) {
      job.work();
      return;
    }
    tell(probes, laneThreads, job);
    try {
      job.work();
    } finally {
      tell(probes, laneThreads, null);
    }
  }

  /** Tells the probes that this job begins or, given null, that the job has ended. */
  private static void tell(JobProbe[] probes, LaneThreads laneThreads, @Nullable Job job) {
    for (JobProbe probe : probes) {
      try {
        if (job != null) {
          probe.begin(laneThreads.front, job);
        } else {
          probe.end();
        }
      } catch (VirtualMachineError noRoom) {
        // The probe misses an event. The job must run all the same.
      }
    }
  }

  private static void publish() {
    following = ATTACHED.isEmpty() ? null : ATTACHED.toArray(new JobProbe[0]);
  }
}
