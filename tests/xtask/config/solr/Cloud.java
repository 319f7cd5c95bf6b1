import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;
import org.apache.solr.cloud.MiniSolrCloudCluster;
import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.security.Sha256AuthenticationProvider;

/**
 * A SolrCloud of two nodes on loopback. It runs in a folder that holds its configuration, writes
 * its nodes' URLs there, and removes the folder once the process that started it has ended.
 */
public final class Cloud {
  private Cloud() {}

  public static void main(String[] arguments) throws Exception {
    var folder = Path.of("").toAbsolutePath();
    var owner = ProcessHandle.current().parent().orElseThrow();
    try {
      start(folder, arguments[0]);
      owner.onExit().join();
      PathUtils.deleteDirectory(folder);
    } catch (Exception | LinkageError failure) {
      failure.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private static void start(Path folder, String password) throws Exception {
    var jetty = JettyConfig.builder().setContext("/solr").build();
    var cluster = new MiniSolrCloudCluster(2, folder.resolve("data"), jetty);
    cluster.uploadConfigSet(folder.resolve("conf"), "documents");
    var hash = Sha256AuthenticationProvider.getSaltedHashedValue(password);
    var security = Files.readString(folder.resolve("security.json")).replace("{hash}", hash);
    cluster.zkSetData("/security.json", security.getBytes(StandardCharsets.UTF_8), true);
    var nodes = cluster.getJettySolrRunners();
    for (var node : nodes) {
      while (node.getCoreContainer().getAuthorizationPlugin() == null) {
        Thread.sleep(20);
      }
    }
    var urls = nodes.stream().map(node -> node.getBaseUrl().toString()).toList();
    Files.move(Files.write(folder.resolve("urls.new"), urls), folder.resolve("urls"));
  }
}
