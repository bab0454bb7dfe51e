package keystress.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import keystress.host.Node.Edge;
import keystress.host.Node.Role;
import keystress.host.Protocol.Plan;
import keystress.host.Protocol.Planned;
import keystress.load.DigestSink;
import keystress.load.FrameSource;
import keystress.load.Link;
import keystress.load.LocalWatermark;
import keystress.load.Meter;
import keystress.load.MeteredOperator;
import keystress.load.SerializerType;
import keystress.load.Unpacker;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamGraphGenerator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.SideOutputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.util.InstantiationUtil;

/**
 * Builds the job that runs under load: the user's operators, between keystress's sources and sinks.
 *
 * <p>It is a new graph, so the job's own sources and sinks, and any passwords in them, are not even sent to Flink.
 */
final class LoadGraph {
    private final Topology topology;
    private final StreamGraph own;
    private final Plan plan;
    private final Link link;
    private final Map<Node, Transformation<Object>> built = new HashMap<>();
    private final List<Transformation<?>> sinks = new ArrayList<>();
    private final List<Protocol.Reporter> reporters = new ArrayList<>();
    /** Set for a job that may set its timers by the real time, on whose scale no other clock would be. */
    private final boolean keepsWallClock;
    private boolean isHeapWeighed;

    LoadGraph(Topology topology, Plan plan) {
        this.topology = topology;
        this.plan = plan;
        own = topology.jar.graph;
        link = new Link(plan.host(), plan.port(), plan.token());
        keepsWallClock = Ambient.wasRead && topology.nodes.stream().anyMatch(node -> node.setsProcessingTimers);
    }

    /** Writes the job to the plan's file, as Flink's REST API takes it. */
    Planned write() throws Exception {
        for (Node node : topology.nodes) {
            if (plan.sources().contains(node.index)) {
                built.put(node, source(node));
            } else if (node.role != Role.SINK && !node.edges.isEmpty()
                    && node.edges.stream().allMatch(edge -> built.containsKey(edge.from()))) {
                built.put(node, operator(node));
            }
        }
        built.forEach((node, last) -> last.setBufferTimeout(node.flink.getBufferTimeout()));
        addSinks();
        try (OutputStream file = new FileOutputStream(plan.file())) {
            InstantiationUtil.serializeObject(file, generate());
        }
        List<String> jars = new ArrayList<>();
        for (URL url : topology.jar.loader.getURLs()) {
            jars.add(new File(url.toURI()).getPath());
        }
        return new Planned(reporters, jars, keepsWallClock);
    }

    private JobGraph generate() throws Exception {
        Map<String, String> options = new HashMap<>(own.getJobConfiguration().toMap());
        // The job's other options may name storage that is not ours to write to.
        options.keySet().removeIf(name -> !name.startsWith("state.backend.rocksdb.") || name.endsWith("dir"));
        options.remove("state.backend.rocksdb.timer-service.factory"); // the census finds timers only in RocksDB
        options.putAll(plan.options());
        Configuration config = Configuration.fromMap(options);
        ExecutionConfig execution = InstantiationUtil.clone(own.getExecutionConfig(), topology.jar.loader);
        execution.configure(config, topology.jar.loader);
        execution.setLatencyTrackingInterval(0);
        execution.setAutoWatermarkInterval(0);
        StreamGraph graph = new StreamGraphGenerator(sinks, execution, new CheckpointConfig(config), config).generate();
        graph.setJobName("keystress: " + own.getJobName());
        JobGraph job = graph.getJobGraph(topology.jar.loader, JobID.fromHexString(plan.jobID()));
        Task.artifacts(own).forEach(job::addUserArtifact);
        return job;
    }

    private Transformation<Object> source(Node node) throws Exception {
        Transformation<byte[]> frames = new SourceTransformation<>(
                node.name, new FrameSource(link, node.index), WatermarkStrategy.noWatermarks(),
                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO, plan.parallelism());
        Unpacker unpacker = new Unpacker(link, node.index, decoder(node.output), plan.markerEvery(), plan.discards());
        reporters.add(new Protocol.Reporter(node.index, "source", plan.parallelism()));
        Transformation<Object> records = chain(Reflect.cast(frames), "records", unpacker, typeOf(node.output));
        return plan.isStock() ? records : watermarks(node, records);
    }

    private Unpacker.Decoder decoder(TypeSerializer<Object> serializer) {
        return plan.isStock()
                ? (bytes, offset, length) -> Arrays.copyOfRange(bytes, offset, offset + length)
                : new TextDecoder(serializer);
    }

    private Transformation<Object> watermarks(Node node, Transformation<Object> input) throws Exception {
        long interval = own.getExecutionConfig().getAutoWatermarkInterval();
        var operator = new PacedWatermarks(node.freshStrategy(topology.jar.loader), interval);
        return chain(input, "watermarks", operator, input.getOutputType());
    }

    private static Transformation<Object> chain(
            Transformation<Object> input, String name, StreamOperator<Object> operator, TypeInformation<Object> type) {
        StreamOperatorFactory<Object> factory = SimpleOperatorFactory.of(operator);
        factory.setChainingStrategy(ChainingStrategy.ALWAYS);
        return new OneInputTransformation<>(input, name, factory, type, input.getParallelism());
    }

    private Transformation<Object> operator(Node node) throws Exception {
        if (node.role == Role.WATERMARKS) {
            return watermarks(node, input(node, 0));
        }
        int parallelism = node.isSingle(topology) ? 1 : plan.parallelism();
        StreamOperatorFactory<Object> factory = InstantiationUtil.deserializeObject(node.factory, topology.jar.loader);
        KeySelector<Object, ?>[] selectors = Reflect.cast(node.flink.getStatePartitioners());
        if (node.isKeyed()) {
            factory = metered(node, factory);
            reporters.add(new Protocol.Reporter(node.index, "keyed", parallelism));
        }
        TypeInformation<Object> type = node.output == null ? Reflect.cast(Types.VOID) : typeOf(node.output);
        if (node.edges.stream().allMatch(edge -> edge.input() == 0)) {
            var operator = new OneInputTransformation<>(input(node, 0), node.name, factory, type, parallelism);
            if (node.isKeyed()) {
                operator.setStateKeySelector(selectors[0]);
                operator.setStateKeyType(typeOf(node.flink.getStateKeySerializer()));
            }
            return operator;
        }
        var operator = new TwoInputTransformation<>(
                input(node, 0), input(node, 1), node.name, factory, type, parallelism);
        if (node.isKeyed()) {
            operator.setStateKeySelectors(selectors[0], selectors.length > 1 ? selectors[1] : null);
            operator.setStateKeyType(typeOf(node.flink.getStateKeySerializer()));
        }
        return operator;
    }

    private StreamOperatorFactory<Object> metered(Node node, StreamOperatorFactory<Object> factory) {
        boolean weighs = plan.weighsHeap() && !isHeapWeighed;
        isHeapWeighed = true;
        Long start = keepsWallClock ? null : plan.start();
        long lag = plan.routesByKey() && !node.isSingle(topology) ? lagOfOnlySource(node) : Watermarks.NONE;
        long interval = own.getExecutionConfig().getAutoWatermarkInterval();
        LocalWatermark watermark = lag == Watermarks.NONE ? null : new LocalWatermark(lag, interval);
        return new MeteredOperator.Factory(
                factory, new Meter.Settings(link, node.index, start, watermark, node.setsProcessingTimers, weighs));
    }

    /** Returns the watermark's lag for a keyed operator to which one source leads with no shuffle before, or NONE. */
    private long lagOfOnlySource(Node keyed) {
        Node last = null;
        for (Node node = keyed; !node.edges.isEmpty(); node = node.edges.get(0).from()) {
            Edge edge = node.edges.get(0);
            boolean keepsOrder = node == keyed || isImplied(edge, node) && !node.isKeyed()
                    && (node.role == Role.WATERMARKS || node.role == Role.OPERATOR && !node.isSingle(topology));
            if (node.edges.size() > 1 || !keepsOrder) {
                return Watermarks.NONE;
            }
            last = last == null && edge.from().strategy != null ? edge.from() : last;
        }
        return last == null ? Watermarks.NONE : last.lag;
    }

    private Transformation<Object> input(Node node, int input) {
        List<Transformation<Object>> parts = new ArrayList<>();
        for (Edge edge : node.edges) {
            if (edge.input() == input) {
                StreamPartitioner<Object> partitioner = partitioner(edge, node);
                Transformation<Object> output = output(edge);
                parts.add(partitioner == null ? output : new PartitionTransformation<>(output, partitioner));
            }
        }
        return parts.size() == 1 ? parts.get(0) : new UnionTransformation<>(parts);
    }

    /** Returns null to leave it to Flink. */
    private StreamPartitioner<Object> partitioner(Edge edge, Node to) {
        if (!isImplied(edge, to)) {
            return Reflect.cast(edge.partitioner().copy());
        }
        if (!to.isKeyed()) {
            return null;
        }
        // The job has said that its source is partitioned by key already, but ours is not in that way.
        KeySelector<Object, Object> selector = Reflect.cast(to.flink.getStatePartitioners()[edge.input()]);
        int keyGroups = Integer.parseInt(plan.options().get("pipeline.max-parallelism"));
        return new KeyGroupStreamPartitioner<>(selector, keyGroups);
    }

    /**
     * Tells whether Flink chose an edge's partitioning, and not the job. After a source of one subtask it would
     * rebalance, which our parallel sources have no need of, and which would shuffle each key's records.
     */
    private static boolean isImplied(Edge edge, Node to) {
        boolean changesParallelism = edge.from().flink.getParallelism() != to.flink.getParallelism();
        return edge.partitioner() instanceof ForwardPartitioner
                || edge.partitioner() instanceof RebalancePartitioner && changesParallelism;
    }

    private Transformation<Object> output(Edge edge) {
        if (edge.tag() == null) {
            return built.get(edge.from());
        }
        Transformation<Object> side = Reflect.cast(new SideOutputTransformation<>(built.get(edge.from()), edge.tag()));
        side.setOutputType(typeOf(serializerOf(edge))); // a union compares it with the types of other streams
        return side;
    }

    private TypeSerializer<Object> serializerOf(Edge edge) {
        if (edge.tag() == null) {
            return edge.from().output;
        }
        return Reflect.cast(edge.tag().getTypeInfo().createSerializer(own.getExecutionConfig().getSerializerConfig()));
    }

    /** Digests what goes to a sink, and the output of each operator that nothing here takes. */
    private void addSinks() {
        List<Edge> ends = new ArrayList<>();
        List<Node> taken = new ArrayList<>();
        for (Node node : topology.nodes) {
            for (Edge edge : node.edges) {
                if (built.containsKey(edge.from()) && !built.containsKey(node)) {
                    ends.add(edge);
                }
                taken.add(edge.from());
            }
        }
        for (Node node : topology.nodes) {
            if (built.containsKey(node) && !taken.contains(node)) {
                ends.add(new Edge(node, 0, null, null));
            }
        }
        for (Edge end : ends) {
            int number = topology.nodes.size() + sinks.size();
            DigestSink.Hasher hasher =
                    plan.isStock() ? output -> (Long) output : new OutputHasher(serializerOf(end), sinks.size());
            Transformation<Object> input = output(end);
            sinks.add(chain(input, "digest", new DigestSink(link, number, hasher, plan.profiles()),
                    Reflect.cast(Types.VOID)));
            reporters.add(new Protocol.Reporter(number, "sink", input.getParallelism()));
        }
    }

    private static TypeInformation<Object> typeOf(TypeSerializer<?> serializer) {
        return new SerializerType<>(Reflect.cast(serializer));
    }

    private static final class TextDecoder implements Unpacker.Decoder {
        private final TypeSerializer<Object> serializer;
        private transient RecordType type;

        TextDecoder(TypeSerializer<Object> serializer) {
            this.serializer = serializer;
        }

        @Override
        public Object decode(byte[] bytes, int offset, int length) {
            type = type == null ? new RecordType(serializer) : type;
            return type.read(new String(bytes, offset, length, UTF_8));
        }
    }
}
