package keystress.host;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobInfoImpl;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.accumulators.Accumulator;
import org.apache.flink.api.common.cache.DistributedCache.DistributedCacheEntry;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.accumulators.AccumulatorRegistry;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.PrioritizedOperatorSubtaskState;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.externalresource.ExternalResourceInfoProvider;
import org.apache.flink.runtime.io.disk.iomanager.IOManager;
import org.apache.flink.runtime.io.disk.iomanager.IOManagerAsync;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.TaskStateManager;
import org.apache.flink.runtime.taskmanager.TaskManagerRuntimeInfo;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.tasks.TimerService;
import org.apache.flink.util.SimpleUserCodeClassLoader;
import org.apache.flink.util.clock.Clock;

/**
 * The task around one subtask of an operator. It never runs, and only answers the operator's questions about its
 * surroundings. Making one is slow, so all sessions share it.
 */
final class Task {
    /** Fewer than the 128 of Flink, since each costs time at every restore. */
    static final int KEY_GROUPS = 8;

    private static final JobID JOB = new JobID();
    private static final MemoryManager MEMORY = MemoryManager.create(64 << 20, 32 << 10);
    private static final Clock PROCESSING_TIME = new Clock() {
        @Override
        public long absoluteTimeMillis() {
            return Session.running.now();
        }

        @Override
        public long relativeTimeMillis() {
            return absoluteTimeMillis();
        }

        @Override
        public long relativeTimeNanos() {
            return absoluteTimeMillis() * 1_000_000;
        }
    };
    private static IOManager io;

    final StreamConfig config = new StreamConfig(new Configuration());
    final Environment environment;
    final StreamTask<Object, StreamOperator<Object>> flink;

    private OperatorSubtaskState restored;

    static Task of(Topology topology, Node node, int index, int parallelism) throws Exception {
        List<Integer> place = List.of(index, parallelism);
        if (!node.tasks.containsKey(place)) {
            node.tasks.put(place, new Task(topology, node, index, parallelism));
        }
        return node.tasks.get(place);
    }

    private Task(Topology topology, Node node, int index, int parallelism) throws Exception {
        configure(node);
        environment = Reflect.stub(Environment.class, answers(topology, node, index, parallelism));
        // Timers that are registered here never fire. The session fires them from the operator's own queues.
        TimerService clock = Reflect.stub(TimerService.class, Map.of(
                "getCurrentProcessingTime", args -> PROCESSING_TIME.absoluteTimeMillis(),
                "getClock", args -> PROCESSING_TIME));
        flink = new StreamTask<>(environment, clock) {
            @Override
            protected void init() {}
        };
    }

    /** Readies the task for a new operator, which starts from a state or, if that is null, afresh. */
    void reset(OperatorSubtaskState state) {
        restored = state;
        accumulators().clear();
    }

    Map<String, Accumulator<?, ?>> accumulators() {
        return environment.getAccumulatorRegistry().getUserMap();
    }

    private void configure(Node node) {
        config.setOperatorID(new OperatorID());
        config.setOperatorName(node.flink.getOperatorName());
        config.setStateKeySerializer(node.flink.getStateKeySerializer());
        KeySelector<?, ?>[] selectors = node.flink.getStatePartitioners();
        for (int input = 0; input < selectors.length; input++) {
            config.setStatePartitioner(input, selectors[input]);
        }
        config.setupNetworkInputs(node.flink.getTypeSerializersIn());
        config.setTypeSerializerOut(node.output);
        config.setManagedMemoryFractionOperatorOfUseCase(ManagedMemoryUseCase.STATE_BACKEND, 1);
        config.setStateBackendUsesManagedMemory(true);
        config.serializeAllConfigs();
    }

    private Map<String, Function<Object[], Object>> answers(Topology topology, Node node, int index, int parallelism) {
        String scratch = topology.scratch.getPath();
        io = io == null ? new IOManagerAsync(scratch) : io;
        ExecutionAttemptID attempt = ExecutionAttemptID.randomId();
        Configuration settings = new Configuration();
        Map<String, Object> constants = new HashMap<>();
        constants.put("getExecutionConfig", topology.jar.graph.getExecutionConfig());
        constants.put("getJobID", JOB);
        constants.put("getJobInfo", new JobInfoImpl(JOB, topology.jar.graph.getJobName()));
        constants.put("getJobVertexId", new JobVertexID());
        constants.put("getExecutionId", attempt);
        constants.put("getTaskConfiguration", config.getConfiguration());
        constants.put("getJobConfiguration", settings);
        constants.put("getTaskInfo", new TaskInfoImpl(node.name, KEY_GROUPS, index, parallelism, 0));
        constants.put("getMetricGroup", UnregisteredMetricGroups.createUnregisteredTaskMetricGroup());
        constants.put("getUserCodeClassLoader", SimpleUserCodeClassLoader.create(topology.jar.loader));
        constants.put("getDistributedCacheEntries", cachedFiles(artifacts(topology.jar.graph)));
        constants.put("getIOManager", io);
        constants.put("getMemoryManager", MEMORY);
        constants.put("getAccumulatorRegistry", new AccumulatorRegistry(JOB, attempt));
        constants.put("getExternalResourceInfoProvider", ExternalResourceInfoProvider.NO_EXTERNAL_RESOURCES);
        constants.put("getTaskManagerInfo", Reflect.stub(TaskManagerRuntimeInfo.class, Map.of(
                "getConfiguration", args -> settings,
                "getTmpWorkingDirectory", args -> topology.scratch,
                "getTmpDirectories", args -> new String[] {scratch})));
        constants.put("getTaskStateManager", Reflect.stub(TaskStateManager.class, Map.of(
                "prioritizedOperatorState", args -> prioritized(),
                "createLocalRecoveryConfig", args -> LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED)));
        Map<String, Function<Object[], Object>> answers = new HashMap<>();
        constants.forEach((method, value) -> answers.put(method, args -> value));
        return answers;
    }

    private PrioritizedOperatorSubtaskState prioritized() {
        return restored == null
                ? PrioritizedOperatorSubtaskState.emptyNotRestored()
                : new PrioritizedOperatorSubtaskState.Builder(restored, List.of(), 1L).build();
    }

    /** Returns the files of a job's distributed cache. They are a map on Flink 2, and pairs before. */
    static Map<String, DistributedCacheEntry> artifacts(StreamGraph graph) {
        Object artifacts = graph.getUserArtifacts();
        Map<String, DistributedCacheEntry> entries = new HashMap<>();
        if (artifacts instanceof Map) {
            entries.putAll(Reflect.cast(artifacts));
        } else {
            Collection<Tuple2<String, DistributedCacheEntry>> pairs = Reflect.cast(artifacts);
            pairs.forEach(pair -> entries.put(pair.f0, pair.f1));
        }
        return entries;
    }

    private static Map<String, Future<Path>> cachedFiles(Map<String, DistributedCacheEntry> entries) {
        Map<String, Future<Path>> files = new HashMap<>();
        entries.forEach((name, entry) -> files.put(name, CompletableFuture.completedFuture(new Path(entry.filePath))));
        return files;
    }
}
