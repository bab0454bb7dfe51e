package keystress.host;

import java.io.File;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import keystress.host.Node.Edge;
import keystress.host.Node.Role;
import keystress.host.Protocol.Load;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.util.InstantiationUtil;

/**
 * A job's nodes, each after its inputs, and which of them may run.
 *
 * <p>Only operators that are known to be no source or sink ever run. Flink's own list of sinks is not complete, and
 * a connector can write from an operator of any class.
 */
final class Topology {
    private static final Set<String> RUNNABLE = Set.of(
            "StreamMap", "StreamFlatMap", "StreamFilter", "StreamProject", "ProcessOperator", "KeyedProcessOperator",
            "LegacyKeyedProcessOperator", "StreamGroupedReduceOperator", "CoStreamMap", "CoStreamFlatMap",
            "CoProcessOperator", "KeyedCoProcessOperator", "LegacyKeyedCoProcessOperator",
            "CoBroadcastWithKeyedOperator", "CoBroadcastWithNonKeyedOperator", "WindowOperator",
            "EvictingWindowOperator", "IntervalJoinOperator", "CepOperator");
    private static final Set<String> SINKS = Set.of(
            "StreamSink", "SinkWriterOperator", "CollectSinkOperator", "SinkOperator", "StreamingFileWriter",
            "QueryableValueStateOperator", "QueryableAppendingStateOperator");
    /** The names that Flink gives to operators that the user has not named. */
    private static final Pattern DEFAULT_NAME = Pattern.compile(
            "(Co-)?(Map|Flat Map|Filter|Process|KeyedProcess|Keyed-Process|Process-Broadcast(-Keyed)?)"
                    + "|Keyed (Reduce|Aggregation)|Interval Join|(Trigger)?Window\\(.*|\\w+Windows(\\(.*)?");

    final JobJar jar;
    final File scratch;
    final List<Node> nodes = new ArrayList<>();

    private final Map<Integer, Node> byFlinkId = new HashMap<>();
    private final Map<Integer, byte[]> hashes;
    private final Load load;

    Topology(JobJar jar, Load load) throws Exception {
        this.jar = jar;
        this.load = load;
        scratch = new File(load.scratch());
        hashes = new StreamGraphHasherV2().traverseStreamGraphAndGenerateHashes(jar.graph);
        List<StreamNode> all = new ArrayList<>(jar.graph.getStreamNodes());
        all.sort(Comparator.comparingInt(StreamNode::getId));
        for (StreamNode flink : all) {
            add(flink);
        }
        nodes.forEach(this::claimPartsOfSink);
        if (!load.operator().isEmpty()) {
            isolate(find(load.operator()));
        }
        for (Node node : nodes) {
            if (node.strategy != null) {
                node.lag = Watermarks.lagOf(node.freshStrategy(jar.loader));
            }
            if (node.role == Role.OPERATOR || node.role == Role.ASYNC) {
                Object function = Node.functionOf(node.implementation());
                jar.loader.requireCurrentOpen(function == null ? Object.class : function.getClass());
                node.factory = InstantiationUtil.serializeObject(node.flink.getOperatorFactory());
            }
        }
    }

    private Node add(StreamNode flink) {
        if (byFlinkId.containsKey(flink.getId())) {
            return byFlinkId.get(flink.getId());
        }
        List<Edge> edges = new ArrayList<>();
        for (StreamEdge edge : flink.getInEdges()) {
            Node from = add(jar.graph.getStreamNode(edge.getSourceId()));
            int input = Math.max(edge.getTypeNumber() - 1, 0);
            edges.add(new Edge(from, input, edge.getOutputTag(), edge.getPartitioner()));
        }
        Node node = new Node(nodes.size(), uniqueName(flink), flink);
        node.edges.addAll(edges);
        node.id = flink.getUserHash() != null
                ? flink.getUserHash().toLowerCase(Locale.ROOT)
                : HexFormat.of().formatHex(hashes.get(flink.getId()));
        node.output = Reflect.cast(flink.getTypeSerializerOut());
        classify(node);
        nodes.add(node);
        byFlinkId.put(flink.getId(), node);
        return node;
    }

    /** Prefers the user's own name for an operator, then its uid, then the class of its function. */
    private String uniqueName(StreamNode flink) {
        String name = flink.getOperatorName().replaceFirst("^(Source|Sink): ", "");
        if (DEFAULT_NAME.matcher(name).matches()) {
            String function = functionName(new Node(0, name, flink));
            String fallback = function.isEmpty() ? name.replaceFirst("\\(.*", "") : function;
            name = flink.getTransformationUID() == null ? fallback : flink.getTransformationUID();
        }
        List<String> taken = nodes.stream().map(node -> node.name).toList();
        String unique = name;
        for (int n = 2; taken.contains(unique); n++) {
            unique = name + "-" + n;
        }
        return unique;
    }

    private String functionName(Node node) {
        Object function = Node.functionOf(node.implementation());
        boolean isNamed = function != null && function.getClass().getClassLoader() == jar.loader
                && !function.getClass().isSynthetic();
        return isNamed ? function.getClass().getSimpleName() : "";
    }

    private void classify(Node node) {
        Object implementation = node.implementation();
        String kind = node.kind();
        String className = implementation == null ? "an iteration" : implementation.getClass().getName();
        boolean isFlinks = className.startsWith("org.apache.flink.streaming.")
                || className.startsWith("org.apache.flink.cep.");
        node.strategy = Reflect.field(implementation, "watermarkStrategy");
        if (implementation != null && node.edges.isEmpty() || kind.equals("ContinuousFileReaderOperator")) {
            node.role = Role.SOURCE;
        } else if (SINKS.contains(kind) || node.edges.stream().anyMatch(edge -> edge.from().role == Role.SINK)) {
            node.role = Role.SINK;
        } else if (isFlinks && kind.equals("TimestampsAndWatermarksOperator")) {
            node.role = Role.WATERMARKS;
        } else if (isFlinks && kind.equals("AsyncWaitOperator")) {
            node.role = load.runAsync() ? Role.ASYNC : Role.SKIPPED;
            node.why = "async";
        } else if (isFlinks && RUNNABLE.contains(kind)) {
            node.role = Role.OPERATOR;
        } else {
            node.role = Role.SKIPPED;
            node.why = className;
        }
        if (node.takesRecordsFromKeystress()) {
            takeRecordsFromKeystress(node);
        }
    }

    private static void takeRecordsFromKeystress(Node node) {
        node.edges.clear();
        if (node.strategy == null) {
            // A source of the old interface may emit timestamps and watermarks by itself.
            node.strategy = Watermarks.IMPLIED;
        }
    }

    /** A sink can put operators of its own before its writer. Flink gives their names the sink's as a prefix. */
    private void claimPartsOfSink(Node writer) {
        String name = writer.flink.getOperatorName();
        if (!writer.kind().equals("SinkWriterOperator") || !name.endsWith(": Writer")) {
            return;
        }
        String prefix = name.substring(0, name.length() - "Writer".length());
        for (Node node : nodes) {
            if (node.role != Role.SOURCE && node.flink.getOperatorName().startsWith(prefix)) {
                node.role = Role.SINK;
            }
        }
    }

    private Node find(String name) {
        List<Node> runnable = nodes.stream().filter(n -> n.role == Role.OPERATOR || n.role == Role.ASYNC).toList();
        List<Node> named = runnable.stream().filter(node -> node.name.equalsIgnoreCase(name)).toList();
        if (named.isEmpty()) {
            named = runnable.stream()
                    .filter(node -> name.equals(node.flink.getTransformationUID())
                            || name.equals(node.flink.getOperatorName()) || name.equals(functionName(node)))
                    .toList();
        }
        if (named.size() != 1) {
            List<String> names = runnable.stream().map(node -> node.name).toList();
            throw new Failure.Stop("operator", String.join(", ", names));
        }
        return named.get(0);
    }

    /** Leaves one operator, with a source for each of its inputs. */
    private void isolate(Node original) {
        List<Node> kept = new ArrayList<>();
        TypeSerializer<?>[] types = original.flink.getTypeSerializersIn();
        Node alone = new Node(types.length, original.name, original.flink);
        for (int input = 0; input < types.length; input++) {
            int wanted = input;
            Edge edge = original.edges.stream().filter(e -> e.input() == wanted).findFirst().orElseThrow();
            Node source = new Node(input, types.length == 1 ? "input" : "input" + (input + 1), edge.from().flink);
            source.role = Role.SOURCE;
            source.id = source.name;
            source.output = Reflect.cast(types[input]);
            for (Node earlier : upTo(edge.from())) {
                boolean fits = earlier.strategy != null && source.output.equals(earlier.output);
                source.strategy = fits ? earlier.strategy : source.strategy;
            }
            takeRecordsFromKeystress(source);
            kept.add(source);
            alone.edges.add(new Edge(source, input, null, edge.partitioner()));
        }
        alone.role = original.role;
        alone.id = original.id;
        alone.output = original.output;
        nodes.clear();
        nodes.addAll(kept);
        nodes.add(alone);
    }

    /** Returns a node and the operators after it that have no key and no other input, in order. */
    List<Node> andPlainFollowers(Node first) {
        List<Node> found = new ArrayList<>(List.of(first));
        for (Node node : nodes) {
            boolean isPlain = node.role == Role.OPERATOR && !node.isKeyed() && node.edges.size() == 1;
            if (isPlain && found.contains(node.edges.get(0).from())) {
                found.add(node);
            }
        }
        return found;
    }

    /** Returns a node and all that lead to it, in order. */
    List<Node> upTo(Node last) {
        Set<Node> found = new TreeSet<>(Comparator.comparingInt(node -> node.index));
        found.add(last);
        for (int i = last.index; i >= 0; i--) {
            if (found.contains(nodes.get(i))) {
                nodes.get(i).edges.forEach(edge -> found.add(edge.from()));
            }
        }
        return new ArrayList<>(found);
    }
}
