# Every GPU holds the whole model.
#   accelerate launch --config_file training/accelerate/ddp.yaml -m hf_syncmt train RECIPE --data ... --output ...
# For several machines, add --num_machines, --machine_rank, --main_process_ip and --num_processes (the total).
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8
