package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoClientSettings;
import com.mongodb.connection.TransportSettings;
import com.mongodb.event.ClusterClosedEvent;
import com.mongodb.event.ClusterListener;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.reactor.internal.LazyGroup;
import io.phaseloop.reactor.internal.MongoLoops;

/**
 * MongoDB's Reactive Streams driver on loops. It needs version 5.6 or later, which this library
 * does not bring. Every method is thread-safe.
 */
@SuppressWarnings("exports") // Whoever calls this requires the driver already.
public final class LoopMongo {
  private LoopMongo() {}

  /**
   * Like {@code MongoClients.create}, on daemon loops that end after the client closes. Settings
   * that name a transport keep it.
   */
  public static MongoClient create(MongoClientSettings settings) {
    if (requireNonNull(settings, "settings must not be null").getTransportSettings() != null) {
      return MongoClients.create(settings);
    }
    NettyVersion.require();
    LazyGroup loops = MongoLoops.newGroup(true);
    ClusterListener closer =
        new ClusterListener() {
          @Override
          public void clusterClosed(ClusterClosedEvent event) {
            loops.shutDown();
          }
        };
    try {
      return MongoClients.create(
          MongoClientSettings.builder(settings)
              .transportSettings(transport(loops.get()))
              .applyToClusterSettings(cluster -> cluster.addClusterListener(closer))
              .build());
    } catch (RuntimeException | Error e) {
      loops.shutDown();
      throw e;
    }
  }

  /**
   * What {@code transportSettings} takes, to put a client's connections on these loops. They must
   * then never wait for a reply. Closing the client leaves them running.
   */
  public static TransportSettings transport(LoopGroup loops) {
    return MongoLoops.transport(requireNonNull(loops, "loops must not be null"));
  }
}
