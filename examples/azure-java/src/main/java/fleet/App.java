package fleet;

import com.pulumi.Context;
import com.pulumi.Pulumi;
import com.pulumi.flotilla.azure.Fleet;
import com.pulumi.flotilla.azure.FleetArgs;
import com.pulumi.flotilla.azure.FleetAutoUpgradeProfile;
import com.pulumi.flotilla.azure.FleetAutoUpgradeProfileArgs;
import com.pulumi.flotilla.azure.FleetMember;
import com.pulumi.flotilla.azure.FleetMemberArgs;
import com.pulumi.flotilla.azure.FleetUpdateStrategy;
import com.pulumi.flotilla.azure.FleetUpdateStrategyArgs;
import com.pulumi.flotilla.azure.enums.FleetUpgradeChannel;
import com.pulumi.flotilla.azure.inputs.FleetGroupArgs;
import com.pulumi.flotilla.azure.inputs.FleetStageArgs;
import java.util.Map;

/** Puts existing AKS clusters into a fleet that Azure keeps up to date. */
public final class App {
  private static final Map<String, String> GROUP_BY_CLUSTER =
      Map.of("canary", "canary", "europe", "production", "america", "production");

  private App() {}

  public static void main(String[] args) {
    Pulumi.run(App::program);
  }

  private static void program(Context ctx) {
    var resourceGroupId = ctx.config().require("resourceGroupId");
    var clusters = resourceGroupId + "/providers/Microsoft.ContainerService/managedClusters/";
    var fleet = new Fleet("shop", FleetArgs.builder()
        .resourceGroupName(resourceGroupId.substring(resourceGroupId.lastIndexOf('/') + 1))
        .build());

    GROUP_BY_CLUSTER.forEach((cluster, group) -> new FleetMember(cluster, FleetMemberArgs.builder()
        .kubernetesFleetId(fleet.id())
        .kubernetesClusterId(clusters + cluster)
        .group(group)
        .build()));

    var canary = stage("canary").afterStageWaitInSeconds(86_400).build();
    var strategy = new FleetUpdateStrategy("canary-first", FleetUpdateStrategyArgs.builder()
        .kubernetesFleetManagerId(fleet.id())
        .stages(canary, stage("production").build())
        .build());

    new FleetAutoUpgradeProfile("stable", FleetAutoUpgradeProfileArgs.builder()
        .kubernetesFleetManagerId(fleet.id())
        .channel(FleetUpgradeChannel.Stable)
        .updateStrategyId(strategy.id())
        .build());

    ctx.export("fleetId", fleet.id());
  }

  private static FleetStageArgs.Builder stage(String name) {
    return FleetStageArgs.builder().name(name).groups(FleetGroupArgs.builder().name(name).build());
  }
}
