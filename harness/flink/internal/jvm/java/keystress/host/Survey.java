package keystress.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import keystress.host.Node.Edge;
import keystress.host.Node.Role;
import keystress.host.Protocol.Input;
import keystress.host.Protocol.Job;
import keystress.host.Protocol.Key;
import keystress.host.Protocol.Operator;
import keystress.host.Protocol.Probe;
import keystress.host.Protocol.Probed;
import keystress.host.Protocol.Reply;
import keystress.host.Protocol.Setup;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.type.TypeFactory;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** Tells keystress what a job is made of, and what becomes of a record in it. */
final class Survey {
    private Survey() {}

    private static final int MOST_ELEMENTS = 10_000;
    private static final int FINAL_TIMERS = 32;

    static Job describe(Topology topology) throws Exception {
        List<Operator> operators = new ArrayList<>();
        for (Node node : topology.nodes) {
            Object function = node.role == Role.SOURCE ? null : Node.functionOf(node.implementation());
            boolean isEntry = node.takesRecordsFromKeystress() && node.output != null;
            operators.add(new Operator(
                    node.name, node.flink.getTransformationUID(), node.id, node.role.name().toLowerCase(Locale.ROOT),
                    node.why, node.kind(), ownClass(topology, function),
                    node.edges.stream().map(edge -> edge.from().index).toList(),
                    node.edges.stream().filter(Edge::broadcast).map(edge -> edge.from().index).toList(),
                    keyType(node), node.output == null ? List.of() : Serializers.kryoTypes(node.output),
                    node.maxParallelism(), node.lateness(), isEntry ? node.recordType().shape() : null,
                    isEntry ? elementsOf(node) : null));
        }
        StreamGraph graph = topology.jar.graph;
        return new Job(graph.getJobName(), operators, graph.getCheckpointConfig().getCheckpointInterval());
    }

    private static String ownClass(Topology topology, Object function) {
        boolean isOwn = function != null && function.getClass().getClassLoader() == topology.jar.loader;
        return isOwn ? function.getClass().getName().replaceFirst("\\$\\$Lambda.*", " (a lambda)") : null;
    }

    private static String keyType(Node node) {
        return node.isKeyed()
                ? Serializers.typeOf(node.flink.getStateKeySerializer(), TypeFactory.defaultInstance())
                        .getRawClass().getSimpleName()
                : null;
    }

    /** Reads the elements of fromData, fromElements or fromCollection, without opening the source. */
    private static List<String> elementsOf(Node node) throws Exception {
        Object source = Reflect.field(node.implementation(), "source", "userFunction");
        Object generator = Reflect.field(source, "generatorFunction");
        Object holder = generator == null ? source : generator;
        if (holder == null || !holder.getClass().getName().matches("org\\.apache\\.flink\\..*\\.FromElements\\w+")) {
            return null;
        }
        TypeSerializer<Object> serializer = Reflect.field(holder, "serializer");
        byte[] serialized = Reflect.field(holder, "elementsSerialized");
        DataInputDeserializer in = new DataInputDeserializer(serialized);
        List<String> texts = new ArrayList<>();
        while (node.output.equals(serializer) && in.available() > 0 && texts.size() < MOST_ELEMENTS) {
            texts.add(node.recordType().write(serializer.deserialize(in)));
        }
        return texts;
    }

    /** Runs records through the whole job, and then its first few timers. */
    static Reply probe(Topology topology, List<Input> inputs) {
        ProbeSession session = new ProbeSession(topology);
        List<Probed> records = new ArrayList<>();
        session.attempt(session::open);
        for (Input input : inputs) {
            session.begin(input);
            session.attempt(() -> session.feed(input));
            records.add(new Probed(session.timestamp, session.keys));
        }
        session.attempt(() -> {
            for (int i = 0; i < FINAL_TIMERS && session.nextTimer() != Timers.NEVER; i++) {
                session.advance(session.nextTimer());
            }
        });
        session.close();
        List<Long> received = topology.nodes.stream()
                .map(node -> session.stages.containsKey(node.index) ? session.stages.get(node.index).received : 0)
                .toList();
        List<List<Protocol.State>> states = topology.nodes.stream().map(node -> node.states).toList();
        List<Boolean> stalled = topology.nodes.stream().map(n -> n.setsEventTimers && !n.getsWatermarks()).toList();
        return new Reply(new Probe(records, states, received, stalled, session.faults), null);
    }

    /** Goes on without an operator that has failed, so that it hides nothing about the others. */
    private static final class ProbeSession extends Session {
        final List<Protocol.Fault> faults = new ArrayList<>();
        private final Set<Stage> failed = new HashSet<>();
        private long givenTime;
        Long timestamp;
        Map<Integer, Key> keys = new HashMap<>();

        ProbeSession(Topology topology) {
            super(topology, runnable(topology), Setup.plain(-1));
        }

        private static List<Node> runnable(Topology topology) {
            List<Node> nodes = new ArrayList<>();
            for (Node node : topology.nodes) {
                if (node.role != Role.SINK && node.edges.stream().allMatch(edge -> nodes.contains(edge.from()))) {
                    nodes.add(node);
                }
            }
            return nodes;
        }

        void begin(Input input) {
            if (failure != null) {
                faults.add(new Protocol.Fault(position, failure));
                failure = null;
            }
            givenTime = input.time();
            timestamp = null;
            keys = new HashMap<>();
        }

        @Override
        void forEachStage(StageAction action) {
            for (Stage stage : stages.values()) {
                try {
                    if (!failed.contains(stage)) {
                        action.apply(stage);
                    }
                } catch (Throwable e) {
                    failed.add(stage);
                    stage.close();
                    faults.add(new Protocol.Fault(position, Failure.of(e, stage.node.index)));
                }
            }
        }

        @Override
        void stamped(long stamp) {
            super.stamped(stamp);
            timestamp = timestamp == null && stamp != givenTime ? Long.valueOf(stamp) : timestamp;
        }

        @Override
        void selected(Node node, Object key) throws Exception {
            if (!keys.containsKey(node.index)) {
                keys.put(node.index, Recorder.describe(node, key));
            }
        }

        @Override
        Reply close() {
            begin(new Input(0, 0, 0, ""));
            return super.close();
        }
    }
}
